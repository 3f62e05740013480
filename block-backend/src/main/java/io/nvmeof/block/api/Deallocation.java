package io.nvmeof.block.api;

/** What {@link BlockIo#deallocate} does on a device. */
public enum Deallocation {
    /** The storage is freed, and the blocks read as zeros. */
    ZEROES,
    /** The disk underneath is told, and the blocks read as it likes until they are written. */
    DISCARDS,
    /** Nothing: the storage cannot be freed. */
    NONE
}
