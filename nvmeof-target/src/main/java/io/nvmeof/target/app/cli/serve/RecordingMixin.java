package io.nvmeof.target.app.cli.serve;

import io.nvmeof.target.app.cli.shared.CaptureMixin;
import io.nvmeof.target.app.cli.shared.Converters;
import io.nvmeof.target.app.cli.shared.UsageException;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.ManagedTarget;
import io.nvmeof.target.lab.capture.FileKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code serve} records from its start. */
final class RecordingMixin {
    @Mixin
    private CaptureMixin captureOptions = new CaptureMixin();

    @Option(names = "--trace", paramLabel = "FILE", description = "Writes a line of JSON there for each command.")
    private @Nullable Path traceFile;

    @Option(
            names = "--trace-limit",
            paramLabel = "SIZE",
            converter = Converters.Size.class,
            description = "The size at which the trace ends. Default: 256M.")
    private @Nullable Long traceLimitBytes;

    private CaptureMixin.@Nullable Request capture;
    private CaptureMixin.@Nullable Request trace;

    /** Checks the options and their files, but creates nothing. */
    void read(TargetConfig config) throws IOException {
        capture = captureOptions.read();
        trace = CaptureMixin.read(FileKind.TRACE, traceFile, traceLimitBytes, null);
        Set<Path> taken = config.subsystems().stream()
                .flatMap(subsystem -> subsystem.namespaces().stream())
                .flatMap(namespace -> Stream.ofNullable(namespace.path()))
                .map(RecordingMixin::normalize)
                .collect(Collectors.toCollection(HashSet::new));
        for (CaptureMixin.Request request :
                Stream.of(capture, trace).filter(Objects::nonNull).toList()) {
            if (!taken.add(normalize(request.file()))) {
                throw new UsageException(
                        request.file() + " is named twice; a capture and a trace each need a file of their own");
            }
        }
    }

    void start(ManagedTarget target) throws IOException {
        if (capture != null) {
            target.capture().start(capture.file(), capture.options());
        }
        if (trace != null) {
            target.trace().start(trace.file(), trace.options());
        }
    }

    private static Path normalize(Path path) {
        return path.toAbsolutePath().normalize();
    }
}
