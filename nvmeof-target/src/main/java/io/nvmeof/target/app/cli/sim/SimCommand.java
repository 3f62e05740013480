package io.nvmeof.target.app.cli.sim;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.nvmeof.block.Images;
import io.nvmeof.target.app.cli.shared.CaptureMixin;
import io.nvmeof.target.app.cli.shared.CaptureRequest;
import io.nvmeof.target.app.cli.shared.StatusLine;
import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.lab.capture.SimulationCapture;
import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.scenario.Scenario;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import me.tongfei.progressbar.ProgressBar;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code nvmeof sim}. */
@Command(
        name = "sim",
        description =
                "Runs real hosts and targets over a simulated Ethernet fabric, and compares a scenario's variants.",
        footer = "Example: nvmeof sim nvmeof-target/scenarios/incast.yaml --out incast")
public final class SimCommand implements Callable<Integer> {
    private static final double NS_PER_SECOND = 1e9;

    @Spec
    private @Nullable CommandSpec spec;

    @Parameters(paramLabel = "SCENARIO", description = "A YAML file of nodes, links and workloads.")
    private @Nullable Path file;

    @Option(names = "--seed", paramLabel = "N", description = "Replaces the scenario's seed.")
    private @Nullable Long seed;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Writes results.json and report.html there, replacing any from an earlier run.")
    private @Nullable Path folder;

    @Mixin
    private CaptureMixin captureOptions = new CaptureMixin();

    @Option(names = "--check", description = "Only reads and checks the scenario.")
    private boolean checkOnly;

    @Override
    public Integer call() throws IOException {
        // The summary tells what failed. The simulated nodes' own lines would bury it.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.nvmeof", "error");
        CommandLine command = requireNonNull(spec).commandLine();
        PrintWriter out = command.getOut();
        PrintWriter err = command.getErr();
        Scenario scenario = Scenario.read(requireNonNull(file));
        scenario.warnings().forEach(warning -> err.println("nvmeof: warning: " + warning));
        if (checkOnly) {
            out.println(Printable.of(file.toString()) + " can run.");
            return ExitCode.OK;
        }
        if (folder != null) {
            prepare(folder);
        }
        CaptureRequest wanted = captureOptions.read(command);
        try (SimulationCapture capture = wanted == null ? null : scenario.newCapture(wanted.file(), wanted.options())) {
            simulate(scenario, capture, out, err);
            if (capture != null) {
                report(capture, err);
            }
        }
        return ExitCode.OK;
    }

    private void simulate(Scenario scenario, @Nullable SimulationCapture capture, PrintWriter out, PrintWriter err)
            throws IOException {
        long startNs = System.nanoTime();
        Outcome outcome = run(scenario, capture, err);
        double seconds = (System.nanoTime() - startNs) / NS_PER_SECOND;
        err.printf(Locale.ROOT, "Simulated %,d packet hops in %.1f s.%n", outcome.packetHops(), seconds);
        out.print(outcome.summary());
        out.flush();
        if (folder != null) {
            write(folder.resolve("results.json"), outcome.json());
            write(folder.resolve("report.html"), outcome.html());
            err.println("See " + Printable.of(folder.resolve("report.html").toString()));
        }
    }

    private static void report(SimulationCapture capture, PrintWriter err) throws IOException {
        CaptureStatus status = capture.finish();
        if (status.failure() != null) {
            throw new IOException(status.failure());
        }
        err.printf(
                Locale.ROOT,
                "Captured %,d packets in %s%n",
                status.records(),
                Printable.of(String.valueOf(status.file())));
        if (!capture.variantsCutShort().isEmpty()) {
            err.println("nvmeof: warning: the capture has only the start of "
                    + String.join("; ", capture.variantsCutShort())
                    + ". For more, raise --capture-limit or give --snap-length 512.");
        }
    }

    private Outcome run(Scenario scenario, @Nullable SimulationCapture capture, PrintWriter err) throws IOException {
        long steps = (long) scenario.variantCount() * Scenario.STEPS_PER_VARIANT;
        try (StatusLine status = new StatusLine(err);
                ProgressBar bar = status.progressBar("simulating", steps).build()) {
            return scenario.run(
                    requireNonNullElse(seed, scenario.seed()),
                    capture,
                    variant -> bar.setExtraMessage(variant).step());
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

    private static void write(Path path, String text) throws IOException {
        Images.lockForReplacing(path).close();
        try {
            Files.write(path, text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException failure) {
            String reason = failure instanceof AccessDeniedException ? "permission denied" : failure.getMessage();
            throw new IOException("cannot write " + path + ": " + reason, failure);
        }
    }
}
