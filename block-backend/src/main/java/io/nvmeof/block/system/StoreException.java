package io.nvmeof.block.system;

import io.nvmeof.block.api.BlockStatus;

/** A failure of the storage. It has no stack trace, since a full disk may raise one for every write. */
public final class StoreException extends Exception {
    private static final long serialVersionUID = 1;

    private final int errno;
    private final boolean lasting;

    private StoreException(String message, int errno, boolean lasting) {
        super(message, null, false, false);
        this.errno = errno;
        this.lasting = lasting;
    }

    public StoreException(String action, int errno) {
        this("cannot " + action + ": " + Errno.describe(errno), errno, false);
    }

    /** Passes on the result of a {@link Syscall} unless it is an error. */
    public static long check(String action, long result) throws StoreException {
        if (result < 0) {
            throw new StoreException(action, (int) -result);
        }
        return result;
    }

    /** A failure that no system call has reported. The message is for the user. */
    public static StoreException of(String message) {
        return new StoreException(Text.printable(message), Errno.EIO, false);
    }

    /** Likewise, for a lack of room. */
    public static StoreException full(String message) {
        return new StoreException(Text.printable(message), Errno.ENOSPC, false);
    }

    /** The same failure, after which nothing on the device can be trusted. */
    public StoreException forGood() {
        return new StoreException(String.valueOf(getMessage()), errno, true);
    }

    public static StoreException truncated() {
        return new StoreException("another program has truncated it", Errno.EIO, true);
    }

    static StoreException deleted() {
        return new StoreException(
                "another program has deleted or replaced it, so writes would be lost", Errno.EIO, false);
    }

    public int errno() {
        return errno;
    }

    /** Whether nothing on the device can be trusted any more. */
    public boolean lasting() {
        return lasting;
    }

    public BlockStatus status() {
        return errno == Errno.ENOSPC || errno == Errno.EDQUOT ? BlockStatus.NO_SPACE : BlockStatus.IO_ERROR;
    }
}
