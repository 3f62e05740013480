package io.nvmeof.target.spec;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The fields of Copy, and of the source ranges that are its data. Its destination and FUA bit are where Write's are.
 */
public final class Copy {
    private static final int RANGE_COUNT = 48;
    public static final int FORMAT = 49;

    public static final int MAX_RANGES = 256;
    public static final int RANGE_BYTES = 32;
    public static final int RANGE_LBA = 8; // 8
    public static final int RANGE_BLOCKS = 16; // 2, less one

    private static final int FORMAT_MASK = 0xF;

    private Copy() {}

    public static int rangeCount(Sqe sqe) {
        return sqe.u8(RANGE_COUNT) + 1;
    }

    public static int format(Sqe sqe) {
        return sqe.u8(FORMAT) & FORMAT_MASK;
    }

    /** Unsigned. */
    public static long rangeStartLba(MemorySegment memory, long start, int index) {
        return memory.get(ValueLayout.JAVA_LONG_UNALIGNED, start + (long) index * RANGE_BYTES + RANGE_LBA);
    }

    public static int rangeBlockCount(MemorySegment memory, long start, int index) {
        long offset = start + (long) index * RANGE_BYTES + RANGE_BLOCKS;
        return Short.toUnsignedInt(memory.get(ValueLayout.JAVA_SHORT_UNALIGNED, offset)) + 1;
    }
}
