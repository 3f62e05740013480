package io.nvmeof.block.system;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.util.Locale;
import java.util.regex.Pattern;

/** Words for messages and logs. */
public final class Text {
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private Text() {}

    /** Keeps a file name from breaking a line or steering a terminal. */
    public static String printable(Object text) {
        return CONTROLS.matcher(text.toString())
                .replaceAll(control -> "\\\\u%04x".formatted(control.group().codePointAt(0)));
    }

    /** The cause, without the path and the class name that the JDK puts in its messages. */
    public static String reason(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (failure instanceof FileSystemException withPath && withPath.getReason() != null) {
            return withPath.getReason().toLowerCase(Locale.ROOT);
        }
        return printable(String.valueOf(failure.getMessage()));
    }
}
