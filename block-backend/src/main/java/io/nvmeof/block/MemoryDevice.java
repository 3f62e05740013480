package io.nvmeof.block;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Geometry;
import java.lang.foreign.MemorySegment;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import net.openhft.chronicle.bytes.BytesStore;

/** A RAM disk. Everything completes at once. */
final class MemoryDevice implements BlockDevice, BlockChannel {
    static {
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
    }

    private final Geometry geometry;
    private final UUID identity = UUID.randomUUID();
    private final BytesStore<?, Void> bytes;
    private final MemorySegment pages;
    private final MemorySegment leasedPages;
    private final AtomicInteger users = new AtomicInteger(1);
    private final AtomicBoolean closed = new AtomicBoolean();

    MemoryDevice(Geometry geometry) {
        this.geometry = geometry;
        bytes = BytesStore.nativeStoreWithFixedCapacity(geometry.sizeBytes());
        pages = MemorySegment.ofAddress(bytes.addressForWrite(0)).reinterpret(geometry.sizeBytes());
        leasedPages = pages.asReadOnly();
    }

    @Override
    public Geometry geometry() {
        return geometry;
    }

    @Override
    public UUID identity() {
        return identity;
    }

    @Override
    public BlockChannel openChannel(Runnable wakeup) {
        return this;
    }

    @Override
    public boolean submit(BlockIo io) {
        io.requireIdle();
        if (closed.get() || !geometry.contains(io.block(), io.count())) {
            io.setStatus(closed.get() ? BlockStatus.IO_ERROR : BlockStatus.OUT_OF_RANGE);
            return true;
        }
        long position = io.block() * geometry.blockBytes();
        long length = io.count() * geometry.blockBytes();
        switch (io.operation()) {
            case READ -> MemorySegment.copy(pages, position, io.memory(), io.memoryOffset(), length);
            case WRITE -> MemorySegment.copy(io.memory(), io.memoryOffset(), pages, position, length);
            case WRITE_ZEROES, DEALLOCATE -> pages.asSlice(position, length).fill((byte) 0);
            case LEASE -> {
                users.incrementAndGet();
                io.beginLease(leasedPages, position);
            }
            case FLUSH -> {}
        }
        io.setStatus(BlockStatus.OK);
        return true;
    }

    @Override
    public void flushSubmissions() {}

    @Override
    public int poll(BlockHandler handler, int limit) {
        return 0;
    }

    @Override
    public boolean canLease() {
        return true;
    }

    @Override
    public void release(BlockIo lease) {
        lease.endLease();
        leave();
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            leave();
        }
    }

    private void leave() {
        if (users.decrementAndGet() == 0) {
            bytes.releaseLast();
        }
    }
}
