package io.nvmeof.block.system;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** Writes arrays of {@code struct iovec}. */
public final class IoVectors {
    public static final long BYTES = 2 * Long.BYTES;

    private IoVectors() {}

    public static void put(MemorySegment vectors, int index, long address, long length) {
        vectors.set(JAVA_LONG, index * BYTES, address);
        vectors.set(JAVA_LONG, index * BYTES + Long.BYTES, length);
    }
}
