package io.nvmeof.block.device;

import io.nvmeof.block.api.BlockIo;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Lets a read find out whether a change met it, since neither the page cache nor a mapping keeps a block whole for a
 * reader. One thread at a time changes the device, and first announces each range here. A reader takes a {@link #mark},
 * copies, and asks whether its blocks were announced since. It takes no lock, and writes nothing.
 */
final class RecentChanges {
    /** A read that more changes than this have passed counts as met. */
    private static final int CAPACITY = 512;

    /** About as long as another thread takes to copy a few pages. */
    private static final int PATIENCE_SPINS = 256;

    private final long[] firstBlocks = new long[CAPACITY];
    private final long[] endBlocks = new long[CAPACITY];
    private final AtomicLong announced = new AtomicLong();
    private final AtomicLong finished = new AtomicLong();
    private final AtomicBoolean changing = new AtomicBoolean();

    /** Makes the caller the one thread that may change the device, unless another stays that for long. */
    boolean tryEnter() {
        for (int spins = 0; spins < PATIENCE_SPINS; spins++) {
            if (changing.compareAndSet(false, true)) {
                return true;
            }
            Thread.onSpinWait();
        }
        return false;
    }

    /** For a worker. It can be waiting only for a reactor's copy into memory. */
    void enter() {
        while (!tryEnter()) {
            LockSupport.parkNanos(1);
        }
    }

    void announce(BlockIo change) {
        long count = announced.getPlain();
        firstBlocks[slotOf(count)] = change.block();
        endBlocks[slotOf(count)] = change.block() + change.count();
        // With a full fence, since the change next looks for leases.
        announced.set(count + 1);
        VarHandle.storeStoreFence();
    }

    /** All that was announced has been done. */
    void leave() {
        finished.setRelease(announced.getPlain());
        changing.setRelease(false);
    }

    long mark() {
        return finished.getAcquire();
    }

    /** Whether any of these blocks may have been changing, at some time since the mark. */
    boolean haveMet(BlockIo read, long mark) {
        VarHandle.acquireFence();
        long count = announced.get();
        for (long index = mark; index < count && count - mark < CAPACITY; index++) {
            if (read.block() < endBlocks[slotOf(index)] && firstBlocks[slotOf(index)] < read.block() + read.count()) {
                return true;
            }
        }
        // Slots that were reused meanwhile have told nothing.
        VarHandle.acquireFence();
        return announced.getAcquire() - mark >= CAPACITY;
    }

    private static int slotOf(long index) {
        return (int) (index & (CAPACITY - 1));
    }
}
