package io.nvmeof.target.host;

import io.nvmeof.target.spec.Status;
import java.io.IOException;

/** A command did not succeed. */
public final class CommandException extends IOException {
    private static final long serialVersionUID = 1;

    private final int status;
    private final long result;

    CommandException(String message, int status, long result) {
        super(message);
        this.status = status;
        this.result = result;
    }

    /** One of {@link Status}, with its flags. */
    public int status() {
        return status;
    }

    /** Whether the status has the Do Not Retry flag: the same command is expected to fail again, on any path. */
    public boolean isDoNotRetry() {
        return (status & Status.DO_NOT_RETRY) != 0;
    }

    /** Dwords 0 and 1 of the response. */
    public long result() {
        return result;
    }
}
