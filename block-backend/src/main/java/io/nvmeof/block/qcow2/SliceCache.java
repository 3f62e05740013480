package io.nvmeof.block.qcow2;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Slices of one image's L2 tables, found by the part of the disk that they map. Any thread may {@link #find}, which
 * neither waits nor allocates. One at a time may call the rest.
 */
final class SliceCache {
    /** No sound entry has every bit set. */
    static final long MISSING = -1;

    static final int MAX_SLICE_BYTES = 4096;

    /** 32 MiB of slices, which with the usual clusters map 256 GiB. */
    static final int SLOTS = 8192;

    /** What all images together may still take. One that gets nothing looks each entry up in its file. */
    static final AtomicLong BUDGET_BYTES = new AtomicLong(128 << 20);

    private static final int SLOT_BYTES = 64;

    private static final class Slot {
        /** Changes before the slot is given to another slice. */
        final AtomicLong uses = new AtomicLong();

        volatile long slice = MISSING;
        volatile boolean empty;
        volatile @Nullable AtomicLongArray entries;
    }

    private final AtomicReferenceArray<@Nullable Slot> slots = new AtomicReferenceArray<>(SLOTS);
    private final int sliceBits;
    private long takenBytes;

    SliceCache(int entriesPerSlice) {
        sliceBits = Integer.numberOfTrailingZeros(entriesPerSlice);
    }

    /** The entry of one of the disk's clusters, or {@link #MISSING}. */
    long find(long cluster) {
        Slot slot = slots.get(slotOf(cluster));
        if (slot == null) {
            return MISSING;
        }
        long use = slot.uses.get();
        if (slot.slice != cluster >>> sliceBits) {
            return MISSING;
        }
        AtomicLongArray entries = slot.empty ? null : slot.entries;
        long entry = entries == null ? Clusters.UNALLOCATED : entries.get(indexOf(cluster));
        return slot.uses.get() == use ? entry : MISSING;
    }

    /** Keeps the slice that maps this cluster, if there is room. */
    void keep(long cluster, MemorySegment slice) {
        Slot slot = slots.get(slotOf(cluster));
        if (slot == null) {
            if (!tryTake(SLOT_BYTES)) {
                return;
            }
            slot = new Slot();
            slots.set(slotOf(cluster), slot);
        }
        slot.slice = MISSING;
        slot.uses.incrementAndGet();
        slot.empty = Bytes.isZero(slice);
        if (!slot.empty) {
            AtomicLongArray entries = slot.entries;
            if (entries == null) {
                if (!tryTake(slice.byteSize())) {
                    return;
                }
                entries = new AtomicLongArray(1 << sliceBits);
                slot.entries = entries;
            }
            for (int i = 0; i < entries.length(); i++) {
                entries.setRelease(i, slice.getAtIndex(Bytes.BIG_LONG, i));
            }
        }
        slot.slice = cluster >>> sliceBits;
    }

    /** Follows a change of the table. */
    void update(long cluster, long entry) {
        Slot slot = slots.get(slotOf(cluster));
        if (slot == null || slot.slice != cluster >>> sliceBits) {
            return;
        }
        AtomicLongArray entries = slot.entries;
        if (entries == null || slot.empty) {
            slot.slice = MISSING;
        } else {
            entries.set(indexOf(cluster), entry);
        }
    }

    void close() {
        for (int i = 0; i < SLOTS; i++) {
            slots.setPlain(i, null);
        }
        BUDGET_BYTES.addAndGet(takenBytes);
        takenBytes = 0;
    }

    private boolean tryTake(long bytes) {
        if (BUDGET_BYTES.addAndGet(-bytes) < 0) {
            BUDGET_BYTES.addAndGet(bytes);
            return false;
        }
        takenBytes += bytes;
        return true;
    }

    private int slotOf(long cluster) {
        return (int) (cluster >>> sliceBits) & (SLOTS - 1);
    }

    private int indexOf(long cluster) {
        return (int) cluster & ((1 << sliceBits) - 1);
    }
}
