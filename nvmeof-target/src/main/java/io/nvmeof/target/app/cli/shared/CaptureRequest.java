package io.nvmeof.target.app.cli.shared;

import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.lab.capture.FileKind;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** A capture or a trace that the command line asks for, and that has been checked. */
public record CaptureRequest(Path file, CaptureOptions options) {
    /** Null if there is no file. */
    public static @Nullable CaptureRequest of(
            FileKind kind,
            @Nullable Path file,
            @Nullable Long limitBytes,
            @Nullable Long snapBytes,
            CommandLine command)
            throws IOException {
        if (file == null) {
            if (limitBytes != null || snapBytes != null) {
                String given = limitBytes == null ? "--snap-length" : "--" + kind.noun() + "-limit";
                throw new ParameterException(command, given + " needs --" + kind.noun() + " FILE");
            }
            return null;
        }
        try {
            CaptureOptions options = CaptureOptions.DEFAULT;
            options = limitBytes == null ? options : options.withLimitBytes(limitBytes);
            options = snapBytes == null ? options : options.withSnapBytes(snapBytes);
            kind.check(file);
            return new CaptureRequest(file, options);
        } catch (IllegalArgumentException mistake) {
            throw new ParameterException(command, String.valueOf(mistake.getMessage()), mistake);
        }
    }
}
