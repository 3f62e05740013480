package io.nvmeof.target.app.cli.shared;

import io.nvmeof.target.lab.capture.FileKind;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options of a packet capture. */
public final class CaptureMixin {
    @Option(names = "--capture", paramLabel = "FILE", description = "Writes the packets there, for Wireshark.")
    private @Nullable Path file;

    @Option(
            names = "--capture-limit",
            paramLabel = "SIZE",
            converter = SizeConverter.class,
            description = "The size at which the capture ends. Default: 256M.")
    private @Nullable Long limitBytes;

    @Option(
            names = "--snap-length",
            paramLabel = "BYTES",
            converter = SizeConverter.class,
            description = "How much of each packet is captured. Default: all.")
    private @Nullable Long snapBytes;

    /** Null if no capture is asked for. */
    @Nullable
    public CaptureRequest read(CommandLine command) throws IOException {
        return CaptureRequest.of(FileKind.CAPTURE, file, limitBytes, snapBytes, command);
    }
}
