package io.nvmeof.block.system;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A little native memory for each thread, for the arguments of one system call. */
public final class Scratch {
    public static final int BYTES = 256;

    private static final ThreadLocal<MemorySegment> MEMORY =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(BYTES, Long.BYTES));

    private Scratch() {}

    public static MemorySegment get() {
        return MEMORY.get();
    }
}
