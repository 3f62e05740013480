package io.nvmeof.target.app.cli.shared;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** Shows progress on standard error, as one line that is redrawn. A pipe or a file gets none of it. */
public final class StatusLine implements AutoCloseable {
    private static final String ERASE_LINE = "\r\033[K";
    private static final int BAR_COLUMNS = 79;
    private static final int REDRAW_INTERVAL_MS = 200;

    private final PrintWriter err;
    private final boolean onTerminal = standardErrorIsTerminal();

    public StatusLine(PrintWriter err) {
        this.err = err;
    }

    public void show(String text) {
        if (onTerminal) {
            err.print(ERASE_LINE + text);
            err.flush();
        }
    }

    /** A bar that is drawn on this line. */
    public ProgressBarBuilder progressBar(String activity, long steps) {
        return new ProgressBarBuilder()
                .setTaskName(activity)
                .setInitialMax(steps)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(REDRAW_INTERVAL_MS)
                .setConsumer(new DelegatingProgressBarConsumer(this::show, BAR_COLUMNS));
    }

    @Override
    public void close() {
        show("");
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
