package io.nvmeof.block;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.Geometry;

/** Opens block devices. */
public final class Images {
    private Images() {}

    /** Makes a RAM disk of zeros with a new identity. Memory is committed as blocks are written. */
    public static BlockDevice memory(long sizeBytes, int blockBytes) throws ImageException {
        if (!Geometry.supportsBlockBytes(blockBytes) || sizeBytes <= 0 || sizeBytes % blockBytes != 0) {
            throw new ImageException("a RAM disk needs a block size of 512 or 4096, and a size that is a multiple");
        }
        return new MemoryDevice(new Geometry(blockBytes, sizeBytes / blockBytes, false));
    }
}
