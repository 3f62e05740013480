package io.nvmeof.block.store;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.system.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * Has the kernel copy a burst of writes into a mapping, with one system call. That is several times cheaper than a
 * pwrite each. And unlike the process's own stores, it is not cut short within a page by a kill, and meets a full disk
 * or a truncated file with an error, not a signal.
 */
final class KernelCopy {
    private static final int VECTOR_LONGS = 2;
    private static final int LIST_LONGS = Burst.CAPACITY * VECTOR_LONGS;
    private static final long OWN_PROCESS = ProcessHandle.current().pid();

    /** The destinations, then the sources. */
    private static final ThreadLocal<MemorySegment> VECTORS =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, 2L * LIST_LONGS));

    private KernelCopy() {}

    /**
     * Whether a kill would leave each block of a write whole. It stops the copy between two pages of the source, so no
     * block may lie across two.
     */
    static boolean keepsBlocksWhole(BlockIo write, long length) {
        long blockBytes = length / write.count();
        return (FileStore.addressOf(write) & (blockBytes - 1)) == 0;
    }

    /** Copies the writes that are marked done, and takes the mark off any that it could not, as in a sandbox. */
    static void copyMarked(Burst writes, long mappingAddress) {
        MemorySegment vectors = VECTORS.get();
        int count = 0;
        for (int i = 0; i < writes.size(); i++) {
            if (writes.isDone(i)) {
                int index = count++ * VECTOR_LONGS;
                put(vectors, index, mappingAddress + writes.position(i), writes.length(i));
                put(vectors, LIST_LONGS + index, FileStore.addressOf(writes.io(i)), writes.length(i));
            }
        }
        if (count == 0) {
            return;
        }
        long sources = vectors.address() + LIST_LONGS * Long.BYTES;
        long copiedBytes = Syscall.PROCESS_VM_READV.attempt(OWN_PROCESS, vectors.address(), count, sources, count, 0);
        for (int i = 0; i < writes.size(); i++) {
            if (writes.isDone(i)) {
                copiedBytes -= writes.length(i);
                writes.setDone(i, copiedBytes >= 0);
            }
        }
    }

    private static void put(MemorySegment vectors, int index, long address, long length) {
        vectors.setAtIndex(ValueLayout.JAVA_LONG, index, address);
        vectors.setAtIndex(ValueLayout.JAVA_LONG, index + 1L, length);
    }
}
