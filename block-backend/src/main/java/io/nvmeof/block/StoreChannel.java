package io.nvmeof.block;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockIoQueue;
import io.nvmeof.block.api.BlockMailbox;
import io.nvmeof.block.api.BlockOperation;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** One thread's channel to a {@link StoreDevice}. It gathers a turn's deferred operations for one hand-off a lane. */
final class StoreChannel implements BlockChannel {
    private static final long CLOSE_POLL_NS = 100_000;

    private final StoreDevice device;
    private final BlockMailbox mailbox;
    private final BlockIoQueue reads = new BlockIoQueue();
    private final BlockIoQueue writes = new BlockIoQueue();
    private final BlockIoQueue zeroings = new BlockIoQueue();
    private final BlockIoQueue syncs = new BlockIoQueue();
    private final BlockIoQueue refused = new BlockIoQueue();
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
        insideStore.set(true);
        try {
            if (device.tryAtOnce(io)) {
                return true;
            }
        } finally {
            insideStore.setRelease(false);
        }
        mailbox.expect(io);
        switch (io.operation()) {
            case READ, LEASE -> reads.add(io);
            case WRITE -> writes.add(io);
            case WRITE_ZEROES, DEALLOCATE -> zeroings.add(io);
            case FLUSH -> syncs.add(io);
        }
        return false;
    }

    @Override
    public void flushSubmissions() {
        StoreDevice.handOver(reads, device.reads, refused);
        StoreDevice.handOver(writes, device.writes, refused);
        StoreDevice.handOver(zeroings, device.zeroings, refused);
        StoreDevice.handOver(syncs, device.syncs, refused);
        BlockMailbox.deliver(refused);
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
    public void release(BlockIo lease) {
        device.release(lease);
    }

    /** Called by the thread that closes the device. */
    void awaitOutsideStore() {
        while (insideStore.get()) {
            LockSupport.parkNanos(CLOSE_POLL_NS);
        }
    }
}
