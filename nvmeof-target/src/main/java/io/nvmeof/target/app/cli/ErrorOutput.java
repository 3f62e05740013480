package io.nvmeof.target.app.cli;

import io.nvmeof.target.spec.Secrets;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;

/**
 * Standard error that never makes a writer wait, as a pipe to a pager would. A thread of its own does the writing.
 * When that falls too far behind, the oldest lines are dropped and counted: the last ones say why a program ended.
 */
final class ErrorOutput extends OutputStream {
    static final int MAX_WAITING_BYTES = 1 << 20;
    private static final long EXIT_PATIENCE_NS = TimeUnit.SECONDS.toNanos(1);

    private final OutputStream sink;
    private final ByteArrayOutputStream unfinished = new ByteArrayOutputStream();
    private final ArrayDeque<byte[]> waiting = new ArrayDeque<>();
    private int waitingBytes;
    private long droppedLines;
    private boolean writing;

    private ErrorOutput(OutputStream sink) {
        this.sink = sink;
    }

    static ErrorOutput to(OutputStream sink) {
        ErrorOutput output = new ErrorOutput(sink);
        Thread.ofPlatform().name("nvmeof-log").daemon().start(output::writeForever);
        return output;
    }

    /** Takes the place of {@link System#err}. Whoever halts the JVM must close that first. */
    static void install() {
        ErrorOutput output = to(new FileOutputStream(FileDescriptor.err));
        System.setErr(new PrintStream(output, false, System.err.charset()));
        Runtime.getRuntime().addShutdownHook(new Thread(output::close, "nvmeof-log-end"));
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
        unfinished.write(bytes, offset, length);
        if (length > 0 && bytes[offset + length - 1] == '\n') {
            flush();
        }
    }

    @Override
    public synchronized void flush() {
        if (unfinished.size() == 0) {
            return;
        }
        waiting.add(unfinished.toByteArray());
        waitingBytes += unfinished.size();
        unfinished.reset();
        while (waitingBytes > MAX_WAITING_BYTES && waiting.size() > 1) {
            for (byte value : takeOldest()) {
                droppedLines += value == '\n' ? 1 : 0;
            }
        }
        notifyAll();
    }

    /** Gives what waits a moment to get out. Later lines are still taken, since other threads may be ending too. */
    @Override
    public synchronized void close() {
        flush();
        long deadlineNs = System.nanoTime() + EXIT_PATIENCE_NS;
        try {
            while ((writing || !waiting.isEmpty()) && System.nanoTime() < deadlineNs) {
                TimeUnit.NANOSECONDS.timedWait(this, deadlineNs - System.nanoTime());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void writeForever() {
        while (true) {
            try {
                sink.write(withoutSecrets(next()));
            } catch (IOException _) {
                // The reader has gone or the disk is full, and there is nowhere else to say so.
            } catch (InterruptedException _) {
                return;
            }
        }
    }

    /** Here, since libraries and stack traces write to the log too. This charset keeps every byte as it is. */
    private static byte[] withoutSecrets(byte[] lines) {
        return Secrets.hide(new String(lines, StandardCharsets.ISO_8859_1)).getBytes(StandardCharsets.ISO_8859_1);
    }

    private synchronized byte[] next() throws InterruptedException {
        writing = false;
        notifyAll();
        while (waiting.isEmpty()) {
            wait();
        }
        writing = true;
        if (droppedLines == 0) {
            return takeOldest();
        }
        String notice = "nvmeof: dropped " + droppedLines + " log lines, since standard error was not being read\n";
        droppedLines = 0;
        return notice.getBytes(StandardCharsets.US_ASCII);
    }

    private byte[] takeOldest() {
        byte[] oldest = waiting.remove();
        waitingBytes -= oldest.length;
        return oldest;
    }
}
