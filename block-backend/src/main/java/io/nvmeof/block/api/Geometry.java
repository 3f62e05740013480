package io.nvmeof.block.api;

/**
 * The shape of a device.
 *
 * @param blockBytes 512 or 4096
 * @param blockCount at least 1
 * @param readOnly whether every change is refused with {@link BlockStatus#READ_ONLY}
 */
public record Geometry(int blockBytes, long blockCount, boolean readOnly) {
    public Geometry {
        if (!supportsBlockBytes(blockBytes)) {
            throw new IllegalArgumentException("a block has 512 or 4096 bytes, not " + blockBytes);
        }
        if (blockCount < 1 || blockCount > Long.MAX_VALUE / blockBytes) {
            throw new IllegalArgumentException("a device cannot have " + blockCount + " blocks");
        }
    }

    public static boolean supportsBlockBytes(long blockBytes) {
        return blockBytes == 512 || blockBytes == 4096;
    }

    public long sizeBytes() {
        return blockCount * blockBytes;
    }

    /** Whether the range lies inside the device. Safe for any values, including a host's unsigned 64-bit ones. */
    public boolean contains(long block, long count) {
        return block >= 0 && count >= 0 && block <= blockCount - count;
    }
}
