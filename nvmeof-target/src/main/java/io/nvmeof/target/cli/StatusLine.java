package io.nvmeof.target.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** Shows progress on standard error: one line that is redrawn on a terminal, and a line each time in a log. */
final class StatusLine implements AutoCloseable {
    private static final String ERASE_LINE = "\r\033[K";
    private static final int BAR_COLUMNS = 79;
    private static final int TERMINAL_INTERVAL_MS = 200;
    private static final int LOG_INTERVAL_MS = 2000;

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

    /** A bar that is drawn on this line. */
    ProgressBarBuilder progressBar(String activity, long steps) {
        return new ProgressBarBuilder()
                .setTaskName(activity)
                .setInitialMax(steps)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(onTerminal ? TERMINAL_INTERVAL_MS : LOG_INTERVAL_MS)
                .setConsumer(new DelegatingProgressBarConsumer(this::show, BAR_COLUMNS));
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
