package io.nvmeof.block.device;

import static java.nio.file.StandardOpenOption.WRITE;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockIoQueue;
import io.nvmeof.block.api.BlockMailbox;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.store.Burst;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** One thread's channel to a {@link StoreDevice}. It gathers a turn's deferred operations for one hand-off a lane. */
final class StoreChannel implements BlockChannel {
    private static final long CLOSE_POLL_NS = 100_000;

    private final StoreDevice device;
    private final BlockMailbox mailbox;
    private final BlockIoQueue reads = new BlockIoQueue();
    private final BlockIoQueue changes = new BlockIoQueue();
    private final BlockIoQueue syncs = new BlockIoQueue();
    private final BlockIoQueue completed = new BlockIoQueue();
    private final Burst burst = new Burst();
    /** Set before the device's closed flag is read, so a close never frees what this thread is using. */
    private final AtomicBoolean insideStore = new AtomicBoolean();

    StoreChannel(StoreDevice device, Runnable wakeup) {
        this.device = device;
        this.mailbox = new BlockMailbox(() -> {
            try {
                wakeup.run();
            } catch (RuntimeException e) {
                // A reactor that has stopped must not cost the other channels their completions.
                device.health.report("cannot wake a channel's thread: " + e);
            }
        });
    }

    @Override
    public boolean submit(BlockIo io) {
        io.requireIdle();
        if (io.operation() == BlockOperation.LEASE && !canLease()) {
            throw new IllegalArgumentException("this back end has no pages to lease");
        }
        if (device.tryWithoutStore(io) || (!device.readsInBursts() && !wouldOvertake(io) && tryAtOnce(io))) {
            return true;
        }
        mailbox.expect(io);
        switch (io.operation()) {
            case READ, LEASE -> addRead(io);
            case WRITE, WRITE_ZEROES, DEALLOCATE -> changes.add(io);
            case FLUSH -> syncs.add(io);
        }
        return false;
    }

    @Override
    public void flushSubmissions() {
        if (burst.size() > 0) {
            tryBurst();
        }
        StoreDevice.handOver(reads, device.reads, completed);
        StoreDevice.handOver(changes, device.changes, completed);
        StoreDevice.handOver(syncs, device.syncs, completed);
        BlockMailbox.deliver(completed);
    }

    private boolean wouldOvertake(BlockIo io) {
        return io.operation().modifies() && !(changes.isEmpty() && device.changes.isIdle());
    }

    private boolean tryAtOnce(BlockIo io) {
        insideStore.set(true);
        try {
            return device.tryAtOnce(io);
        } finally {
            insideStore.setRelease(false);
        }
    }

    private void addRead(BlockIo io) {
        if (!device.readsInBursts()) {
            reads.add(io);
            return;
        }
        burst.add(io, device.geometry().blockBytes());
        if (burst.isFull()) {
            tryBurst();
        }
    }

    private void tryBurst() {
        insideStore.set(true);
        try {
            device.tryAtOnce(burst, completed, reads);
        } finally {
            insideStore.setRelease(false);
        }
    }

    @Override
    public int poll(BlockHandler handler, int limit) {
        return mailbox.poll(handler, limit);
    }

    @Override
    public boolean canLease() {
        return device.canLease();
    }

    @Override
    public boolean release(BlockIo lease) {
        return device.release(lease);
    }

    /** Called by the thread that closes the device. */
    void awaitOutsideStore() {
        while (insideStore.get()) {
            LockSupport.parkNanos(CLOSE_POLL_NS);
        }
    }
}
