package io.nvmeof.block.identity;

import io.nvmeof.block.system.ImageException;
import java.util.OptionalInt;
import java.util.UUID;

/** Decides which disk an image is. When in doubt it is a new one: a host must never take two disks for one. */
public interface IdentitySource {
    int DEFAULT_BLOCK_BYTES = 512;

    /** The block size to serve, given what the user asked for. Changes nothing. */
    int blockBytes(OptionalInt requested) throws ImageException;

    /** What {@link #settle} would return, or a random stand-in where that is random. Changes nothing. */
    UUID foresee(int blockBytes);

    /** The identity. It is recorded for next time where that is needed and possible. */
    UUID settle(int blockBytes);
}
