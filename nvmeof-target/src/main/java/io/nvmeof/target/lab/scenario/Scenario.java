package io.nvmeof.target.lab.scenario;

import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.document.DocumentException;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.document.Node;
import io.nvmeof.target.lab.capture.SimulationCapture;
import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A scenario file that has been read and checked, and can be run. */
public final class Scenario {
    /** How many steps of progress each variant reports. */
    public static final int STEPS_PER_VARIANT = Recorder.SAMPLES;

    static final int FORMAT_VERSION = 1;
    private static final int MAX_VARIANTS = 10;

    private final String title;
    private final String description;
    private final long seed;
    private final List<Variant> variants = new ArrayList<>();

    Scenario(Node root, String fileName) {
        root.requireVersionUpTo(FORMAT_VERSION);
        root.allowKeys(VariantReader.KEYS, "version", "title", "description", "seed", "variants", "live");
        if (!root.isPresent()) {
            throw root.error("the scenario is empty; give it a duration, nodes, links and workloads");
        }
        title = root.get("title").or(Node::text, fileName).strip();
        description = root.get("description").or(Node::text, "").strip();
        seed = root.get("seed").or(Node::longInteger, 1L);
        Map<String, Node> changes = root.get("variants").map();
        if (changes.size() > MAX_VARIANTS) {
            throw root.get("variants").error("a scenario has at most " + MAX_VARIANTS + " variants");
        }
        if (changes.isEmpty()) {
            variants.add(new VariantReader("result", Layers.of(root)).read());
        }
        changes.forEach((name, change) -> {
            change.allowKeys(VariantReader.KEYS);
            variants.add(new VariantReader(change.checked(() -> Names.check(name)), Layers.of(root, change)).read());
        });
    }

    /** Throws a {@link DocumentException} for a mistake in the file, and for a network that cannot work. */
    public static Scenario read(Path file) {
        return new Scenario(Documents.read(file), String.valueOf(file.getFileName()));
    }

    /** The file's own seed. */
    public long seed() {
        return seed;
    }

    public int variantCount() {
        return variants.size();
    }

    /** What cannot work in the variants that are to run anyway. */
    public List<String> warnings() {
        return variants.stream()
                .flatMap(variant -> variant.problems().stream().map(problem -> variant.name() + ": " + problem))
                .toList();
    }

    /** A capture of what each variant's targets send and receive, which is every connection's packets, once. */
    public SimulationCapture newCapture(Path file, CaptureOptions options) throws IOException {
        Map<String, List<String>> targets = new LinkedHashMap<>();
        variants.forEach(variant ->
                targets.put(variant.name(), List.copyOf(variant.targets().keySet())));
        return new SimulationCapture(file, options, targets);
    }

    /**
     * Runs the variants one after another, each from the same seed.
     *
     * @param capture from {@link #newCapture}; filling it has no effect on the outcome
     * @param onStep told the variant's name after each step
     */
    public Outcome run(long runSeed, @Nullable SimulationCapture capture, Consumer<String> onStep) throws IOException {
        List<Results.Run> runs = new ArrayList<>();
        for (Variant variant : variants) {
            runs.add(Simulation.run(variant, runSeed, capture, () -> onStep.accept(variant.name())));
        }
        List<Outcome.Network> networks = variants.stream()
                .map(variant ->
                        new Outcome.Network(variant.topology(), variant.hosts().keySet()))
                .toList();
        return new Outcome(new Results(Results.VERSION, title, description, runSeed, runs), networks);
    }
}
