package io.nvmeof.target.server.volume;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.util.ArrayList;
import org.agrona.collections.ArrayListUtil;

/** One loop's channels to block devices. Only those with operations in flight cost anything in a turn. */
public final class Channels implements Task {
    private static final int COMPLETIONS_PER_TURN = 64;
    private static final boolean HAS_ONE_CPU = Runtime.getRuntime().availableProcessors() == 1;
    /** Work that takes longer is waiting for a disk, not for the CPU. */
    private static final long QUICK_WORK_NS = 200_000;

    private static final BlockHandler TO_ATTACHMENT =
            io -> ((BlockHandler) requireNonNull(io.attachment())).onComplete(io);

    private final ArrayList<Lane> busy = new ArrayList<>();
    private final Loop loop;
    private long lastSubmissionNs;

    /** Adds itself to the loop, and belongs to it. */
    public Channels(Loop loop) {
        this.loop = loop;
        loop.add(this);
    }

    public Lane open(BlockDevice device) {
        return new Lane(device.openChannel(loop::wakeup));
    }

    @Override
    public int poll(long nowNs) {
        return 0;
    }

    /** After the transports have submitted, and before they send: what a device does at once goes out this turn. */
    @Override
    public int settle(long nowNs) {
        int completed = 0;
        for (int i = busy.size() - 1; i >= 0; i--) {
            Lane lane = busy.get(i);
            lane.flushSubmissions();
            int count = lane.channel.poll(TO_ATTACHMENT, COMPLETIONS_PER_TURN);
            completed += count;
            lane.inFlight -= count;
            if (lane.inFlight == 0) {
                ArrayListUtil.fastUnorderedRemove(busy, i);
            }
        }
        return completed;
    }

    /** On a single CPU, a worker that has just been given something can start only if the reactor steps aside. */
    @Override
    @SuppressWarnings("ThreadPriorityCheck")
    public int flush(long nowNs) {
        for (int i = 0; i < busy.size(); i++) {
            busy.get(i).flushSubmissions();
        }
        if (HAS_ONE_CPU && !busy.isEmpty() && nowNs - lastSubmissionNs < QUICK_WORK_NS) {
            Thread.yield();
        }
        return 0;
    }

    /** This loop's way into one device. */
    public final class Lane {
        private final BlockChannel channel;
        private int inFlight;
        private boolean owesFlush;

        private Lane(BlockChannel channel) {
            this.channel = channel;
        }

        /** Returns true if the operation completed at once. Otherwise its attachment, a {@link BlockHandler}, hears. */
        public boolean submit(BlockIo io) {
            if (channel.submit(io)) {
                return true;
            }
            if (inFlight++ == 0) {
                busy.add(this);
            }
            owesFlush = true;
            return false;
        }

        public boolean canLease() {
            return channel.canLease();
        }

        public boolean release(BlockIo lease) {
            return channel.release(lease);
        }

        private void flushSubmissions() {
            if (owesFlush) {
                owesFlush = false;
                lastSubmissionNs = loop.nowNs();
                channel.flushSubmissions();
            }
        }
    }
}
