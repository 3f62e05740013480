package io.nvmeof.target.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;

/** Shows progress on standard error: one line that is redrawn on a terminal, and a line each time in a log. */
final class StatusLine implements AutoCloseable {
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter err;
    private final boolean onTerminal = standardErrorIsTerminal();

    StatusLine(PrintWriter err) {
        this.err = err;
    }

    boolean onTerminal() {
        return onTerminal;
    }

    void show(String text) {
        err.print(onTerminal ? ERASE_LINE + text : text + System.lineSeparator());
        err.flush();
    }

    @Override
    public void close() {
        if (onTerminal) {
            show("");
        }
    }

    /** The JDK's console speaks only of standard input and output. */
    private static boolean standardErrorIsTerminal() {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
        } catch (IOException _) {
            return false;
        }
    }
}
