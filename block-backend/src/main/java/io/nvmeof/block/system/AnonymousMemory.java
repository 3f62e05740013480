package io.nvmeof.block.system;

import java.lang.foreign.MemorySegment;

/** Zeros that cost nothing until they are written, so that making much of it takes no longer than making little. */
public final class AnonymousMemory {
    private static final int PROT_READ_WRITE = 0x3;
    private static final int MAP_PRIVATE = 0x2;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final int MAP_NORESERVE = 0x4000;
    private static final int NO_FILE = -1;

    private AnonymousMemory() {}

    /** Takes a positive size. */
    public static MemorySegment reserve(long sizeBytes) throws StoreException {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        long address = Syscall.MMAP.call(0, sizeBytes, PROT_READ_WRITE, flags, NO_FILE, 0);
        return MemorySegment.ofAddress(StoreException.check("reserve memory", address))
                .reinterpret(sizeBytes);
    }

    /** Nothing may use it afterwards. */
    public static void release(MemorySegment memory) {
        Syscall.MUNMAP.call(memory.address(), memory.byteSize());
    }
}
