package io.nvmeof.block.api;

/** What a {@link BlockIo} asks for. */
public enum BlockOperation {
    READ,
    LEASE,
    FLUSH,
    WRITE,
    WRITE_ZEROES,
    DEALLOCATE;

    /** Whether it changes the content of blocks. */
    public boolean modifies() {
        return this == WRITE || this == WRITE_ZEROES || this == DEALLOCATE;
    }
}
