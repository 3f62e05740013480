package io.nvmeof.target.lab.scenario;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Geometry;
import java.util.UUID;

/**
 * A disk that takes no time and moves no bytes, since no result depends on them. A read leaves its buffer as it was, so
 * this must never serve a real host.
 */
final class BlankDisk implements BlockDevice, BlockChannel {
    private final Geometry geometry;
    private final UUID identity;

    BlankDisk(Geometry geometry, UUID identity) {
        this.geometry = geometry;
        this.identity = identity;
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
        io.setStatus(BlockStatus.OK);
        return true;
    }

    @Override
    public void flushSubmissions() {
        // Every operation has completed at once.
    }

    @Override
    public int poll(BlockHandler handler, int limit) {
        return 0;
    }

    @Override
    public void close() {
        // It holds nothing.
    }
}
