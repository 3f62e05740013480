package io.nvmeof.target.lab.scenario;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.loop.Loop;
import java.util.ArrayDeque;
import java.util.UUID;

/**
 * A disk that takes the time of its {@link Service} but moves no bytes, since no result depends on them. A read leaves
 * its buffer as it was, so this must never serve a real host.
 */
final class BlankDisk implements BlockDevice {
    private final Geometry geometry;
    private final UUID identity;
    private final Service service;
    private final Loop loop;
    private long targetFreeNs;
    private double diskFreeNs;

    BlankDisk(Geometry geometry, UUID identity, Service service, Loop loop) {
        this.geometry = geometry;
        this.identity = identity;
        this.service = service;
        this.loop = loop;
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
        return new Channel(wakeup);
    }

    @Override
    public void close() {
        // It holds nothing.
    }

    /** Takes the operation's turn at the target and at the disk, and returns how long it is from now to its end. */
    private long book(BlockIo io) {
        long nowNs = loop.nowNs();
        targetFreeNs = Math.max(targetFreeNs, nowNs) + service.commandNs();
        double bytesNs = service.diskNsPerByte() * io.count() * geometry.blockBytes();
        diskFreeNs = Math.max(diskFreeNs, (double) targetFreeNs) + Math.max(service.diskNsPerCommand(), bytesNs);
        long latencyNs = io.operation() == BlockOperation.READ ? service.readLatencyNs() : service.writeLatencyNs();
        return Math.round(diskFreeNs) + latencyNs - nowNs;
    }

    private final class Channel implements BlockChannel {
        private final ArrayDeque<BlockIo> completed = new ArrayDeque<>();
        private final Runnable wakeup;

        Channel(Runnable wakeup) {
            this.wakeup = wakeup;
        }

        @Override
        public boolean submit(BlockIo io) {
            io.setStatus(BlockStatus.OK);
            long delayNs = book(io);
            if (delayNs > 0) {
                loop.schedule(delayNs, () -> {
                    completed.add(io);
                    wakeup.run();
                });
            }
            return delayNs == 0;
        }

        @Override
        public void flushSubmissions() {
            // Nothing is deferred.
        }

        @Override
        public int poll(BlockHandler handler, int limit) {
            int count = 0;
            while (count < limit && !completed.isEmpty()) {
                handler.onComplete(completed.remove());
                count++;
            }
            return count;
        }
    }
}
