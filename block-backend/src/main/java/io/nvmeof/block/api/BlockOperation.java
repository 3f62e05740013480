package io.nvmeof.block.api;

import static java.nio.file.StandardOpenOption.WRITE;

/** What a {@link BlockIo} asks for. */
public enum BlockOperation {
    READ,

    FLUSH,
    WRITE,
    WRITE_ZEROES,
    DEALLOCATE;

    /** Whether it changes the content of blocks. */
    public boolean modifies() {
        return this == WRITE || this == WRITE_ZEROES || this == DEALLOCATE;
    }
}
