package io.nvmeof.target.server.queue;

import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;
import org.agrona.UnsafeApi;

/** Page-aligned memory that is committed only as it is touched, and not zeroed. Its owner frees it. */
public final class OffHeap implements AutoCloseable {
    private static final int PAGE_BYTES = 4096;

    private final long allocation;
    private final MemorySegment memory;
    private boolean freed;

    public OffHeap(long bytes) {
        allocation = UnsafeApi.allocateMemory(bytes + PAGE_BYTES);
        memory = MemorySegment.ofAddress(BitUtil.align(allocation, PAGE_BYTES)).reinterpret(bytes);
    }

    public MemorySegment memory() {
        return memory;
    }

    @Override
    public void close() {
        if (!freed) {
            freed = true;
            UnsafeApi.freeMemory(allocation);
        }
    }
}
