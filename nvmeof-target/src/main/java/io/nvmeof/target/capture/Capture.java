package io.nvmeof.target.capture;

import java.io.IOException;
import java.nio.file.Path;

/**
 * Records a target's packets, or its commands, into one file at a time. Any thread may call it, but starting and
 * stopping wait for the disk.
 */
public interface Capture {
    /** Starts with the default options. */
    default void start(Path file) throws IOException {
        start(file, CaptureOptions.DEFAULT);
    }

    /**
     * Creates the file, for its owner alone. It replaces only an empty file, or an earlier recording of the same kind.
     *
     * @throws IOException with a message for the user, if it is running already or the file cannot be had
     */
    void start(Path file, CaptureOptions options) throws IOException;

    /**
     * Lets the target record what it has sent so far, then completes and closes the file. From a callback on one of the
     * target's own threads it cannot wait for the former. Harmless if it is not running.
     */
    CaptureStatus stop();

    /** Of the current recording, or else of the last. */
    CaptureStatus status();
}
