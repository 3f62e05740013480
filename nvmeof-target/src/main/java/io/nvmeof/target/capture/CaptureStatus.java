package io.nvmeof.target.capture;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A recording at one moment.
 *
 * @param file null until the first start
 * @param bytes how much of the file is written, which is whole records
 * @param records the packets, or the commands, in those bytes
 * @param lost the records that were left out because the disk fell behind
 * @param failure why the file could not be written, for the user
 */
public record CaptureStatus(
        State state,
        @Nullable Path file,
        long bytes,
        long records,
        long lost,
        CaptureOptions options,
        @Nullable String failure) {
    public enum State {
        NEVER_STARTED,
        RUNNING,
        STOPPED,
        LIMIT_REACHED,
        FAILED
    }

    public boolean isRunning() {
        return state == State.RUNNING;
    }
}
