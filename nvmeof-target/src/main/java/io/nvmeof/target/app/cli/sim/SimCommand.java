package io.nvmeof.target.app.cli.sim;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.Images;
import io.nvmeof.block.system.Text;
import io.nvmeof.target.app.cli.shared.CaptureMixin;
import io.nvmeof.target.app.cli.shared.StatusLine;
import io.nvmeof.target.app.cli.shared.Subcommand;
import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.lab.capture.SimulationCapture;
import io.nvmeof.target.lab.report.Figures;
import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.report.Sheet;
import io.nvmeof.target.lab.scenario.Scenario;
import io.nvmeof.target.spec.Printable;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;
import me.tongfei.progressbar.ProgressBar;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code nvmeof sim}. */
@Command(
        name = "sim",
        description =
                "Runs real hosts and targets over a simulated Ethernet fabric, and compares a scenario's variants.",
        footer = "Example: nvmeof sim nvmeof-target/scenarios/incast.yaml --out incast")
public final class SimCommand extends Subcommand {
    private interface Content {
        void writeTo(Writer out) throws IOException;
    }

    @Parameters(paramLabel = "SCENARIO", description = "A YAML file of nodes, links and workloads.")
    private @Nullable Path file;

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "Replaces the scenario's seed, or the seeds that it sweeps.")
    private @Nullable Long seed;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Writes report.html, results.json and CSV files there, replacing any from an earlier run.")
    private @Nullable Path folder;

    @Option(
            names = "--sweep",
            paramLabel = "KEY=A,B",
            description = "Runs once for each value, in place of what the scenario sweeps for that key. Repeatable.")
    private List<String> sweeps = new ArrayList<>();

    @Option(
            names = "--jobs",
            paramLabel = "N",
            description = "The most runs at a time. It changes no result. Default: one for each CPU.")
    private int jobs = Runtime.getRuntime().availableProcessors();

    @Mixin
    private CaptureMixin captureOptions = new CaptureMixin();

    @Option(names = "--check", description = "Only reads and checks the scenario.")
    private boolean checkOnly;

    @Override
    protected void run() throws IOException {
        // The summary tells what failed. The simulated nodes' own lines would bury it.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.nvmeof", "error");

        if (jobs < 1) {
            throw new UsageException("--jobs is at least 1");
        }
        Scenario scenario = Scenario.read(
                requireNonNull(file),
                seed == null
                        ? sweeps
                        : Stream.concat(sweeps.stream(), Stream.of("seed=" + seed))
                                .toList());
        scenario.warnings().forEach(this::warn);
        if (checkOnly) {
            out().println(Printable.of(file.toString()) + " can run.");
            return;
        }
        if (folder != null) {
            prepare(folder);
        }
        CaptureMixin.Request wanted = captureOptions.read();
        try (SimulationCapture capture = wanted == null ? null : scenario.newCapture(wanted.file(), wanted.options())) {
            simulate(scenario, capture);
            if (capture != null) {
                report(capture);
            }
        }
    }

    private void report(SimulationCapture capture) throws IOException {
        CaptureStatus status = capture.finish();
        if (status.failure() != null) {
            throw new IOException(status.failure());
        }
        err().printf(
                        Locale.ROOT,
                        "Captured %,d packets in %s%n",
                        status.records(),
                        Printable.of(String.valueOf(status.file())));
        if (!capture.variantsCutShort().isEmpty()) {
            warn("the capture has only the start of "
                    + String.join("; ", capture.variantsCutShort())
                    + ". For more, raise --capture-limit or give --snap-length 512.");
        }
    }

    private void simulate(Scenario scenario, @Nullable SimulationCapture capture) throws IOException {
        long startNs = System.nanoTime();
        long steps = (long) scenario.runCount() * Scenario.STEPS_PER_RUN;
        Outcome outcome;
        try (StatusLine status = new StatusLine(err());
                ProgressBar bar = status.progressBar("simulating", steps).build()) {
            Consumer<String> onStep = variant -> bar.setExtraMessage(variant).step();
            outcome = scenario.run(scenario.seed(), capture, jobs, onStep);
        } catch (OutOfMemoryError exhausted) {
            throw new IOException(
                    "the simulation ran out of memory; give it more with NVMEOF_JAVA_OPTS=-Xmx4g, or lower --jobs",
                    exhausted);
        }
        double seconds = (System.nanoTime() - startNs) / Figures.GIGA;
        err().printf(Locale.ROOT, "Simulated %,d packet hops in %.1f s.%n", outcome.packetHops(), seconds);
        outcome.summary().lines().forEach(out()::println);
        if (folder != null) {
            write(folder.resolve("results.json"), outcome::writeJson);
            write(folder.resolve("report.html"), out -> out.write(outcome.html()));
            for (Sheet sheet : Sheet.values()) {
                write(folder.resolve(sheet.fileName()), out -> sheet.write(outcome.results(), out));
            }
            err().println("See " + Printable.of(folder.resolve("report.html").toString()));
        }
    }

    /** Before the run, so that none is wasted. */
    private static void prepare(Path folder) throws IOException {
        try {
            Files.createDirectories(folder);
        } catch (IOException failure) {
            throw new IOException(
                    "cannot make the folder " + folder + "; give --out a place that you can write to", failure);
        }
        if (!Files.isWritable(folder)) {
            throw new IOException("cannot write to " + folder + "; give --out a place that you can write to");
        }
    }

    private static void write(Path path, Content content) throws IOException {
        Images.lockForReplacing(path).close();
        try (Writer out =
                new BufferedWriter(new OutputStreamWriter(Files.newOutputStream(path), StandardCharsets.UTF_8))) {
            content.writeTo(out);
        } catch (IOException failure) {
            throw new IOException("cannot write " + path + ": " + Text.reason(failure), failure);
        }
    }
}
