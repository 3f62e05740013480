package io.nvmeof.target.app.cli.shared;

import static java.util.Objects.requireNonNullElse;

import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.lab.capture.FileKind;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a packet capture. */
public final class CaptureMixin {
    /** A capture or a trace that the command line asks for. */
    public record Request(Path file, CaptureOptions options) {}

    @Option(names = "--capture", paramLabel = "FILE", description = "Writes the packets there, for Wireshark.")
    private @Nullable Path file;

    @Option(
            names = "--capture-limit",
            paramLabel = "SIZE",
            converter = Converters.Size.class,
            description = "The size at which the capture ends. Default: 256M.")
    private @Nullable Long limitBytes;

    @Option(
            names = "--snap-length",
            paramLabel = "BYTES",
            converter = Converters.Size.class,
            description = "How much of each packet is captured. Default: all.")
    private @Nullable Long snapBytes;

    /** Null if no capture is asked for. */
    public @Nullable Request read() throws IOException {
        return read(FileKind.CAPTURE, file, limitBytes, snapBytes);
    }

    /** Checks the options and the file, but creates nothing. Null if there is no file. */
    public static @Nullable Request read(
            FileKind kind, @Nullable Path file, @Nullable Long limitBytes, @Nullable Long snapBytes)
            throws IOException {
        if (file == null) {
            if (limitBytes != null || snapBytes != null) {
                String given = limitBytes == null ? "--snap-length" : "--" + kind.noun() + "-limit";
                throw new UsageException(given + " needs --" + kind.noun() + " FILE");
            }
            return null;
        }
        CaptureOptions usual = CaptureOptions.DEFAULT;
        CaptureOptions options =
                UsageException.checked(() -> usual.withLimitBytes(requireNonNullElse(limitBytes, usual.limitBytes()))
                        .withSnapBytes(snapBytes == null ? usual.snapBytes() : snapBytes));
        kind.check(file);
        return new Request(file, options);
    }
}
