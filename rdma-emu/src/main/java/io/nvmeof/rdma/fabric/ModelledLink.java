package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.util.ArrayDeque;

/**
 * A real link with a model of a network in front of it. Packets that have crossed the model wait here for their turn.
 *
 * <p>It copies each payload, and may lose it, so it is never {@linkplain #isDirect direct}.
 */
abstract class ModelledLink extends BaseLink {
    /** The most memory for the frames under way from one end. */
    static final long POOL_BYTES = 32 << 20;

    private static final int FRAMES_PER_TURN = 256;

    final Link inner;
    final Loop loop;
    final Frame outgoing = new Frame();

    /** Bound for the real link. */
    final ArrayDeque<Packet> departed = new ArrayDeque<>();

    /** Bound for the device. */
    final ArrayDeque<Packet> arrived = new ArrayDeque<>();

    private final Task clockwork = new Clockwork();

    ModelledLink(Link inner, Loop loop) {
        super(inner);
        this.inner = inner;
        this.loop = loop;
    }

    /** Lets the model catch up with the clock. */
    abstract void advanceTo(long nowNs);

    /** When the model next needs the loop. */
    abstract long nextEventNs();

    /** Takes what the real link has received. */
    abstract void onFrame(Frame frame, long nowNs);

    /** Brings what is under way to its end at once, so that peers hear that they are disconnected. */
    abstract void hurry();

    @Override
    public void start(FrameHandler newHandler) {
        super.start(newHandler);
        loop.add(clockwork);
        inner.start(this::onFrame);
    }

    @Override
    public final int poll(long nowNs) {
        advanceTo(nowNs);
        int work = inner.poll(nowNs);
        for (int left = FRAMES_PER_TURN; left > 0 && !arrived.isEmpty(); left--) {
            Packet packet = arrived.remove();
            handler.onFrame(packet.frame(), nowNs);
            packet.release();
            work++;
        }
        return work;
    }

    @Override
    public void close() {
        if (isStarted()) {
            hurry();
            passOn(Integer.MAX_VALUE, loop.nowNs());
            loop.remove(clockwork);
        }
        inner.close();
    }

    private int passOn(int limit, long nowNs) {
        int sent = 0;
        while (sent < limit && !departed.isEmpty()) {
            Frame frame = inner.claim(departed.element().frame().trafficClass());
            if (frame == null) {
                break;
            }
            Packet packet = departed.remove();
            frame.copyFrom(packet.frame());
            inner.send(frame, nowNs);
            packet.release();
            sent++;
        }
        if (sent > 0) {
            inner.flush(nowNs);
        }
        return sent;
    }

    /** Gets the loop's attention when a frame is due, and hands those that have crossed to the real link. */
    private final class Clockwork implements Task {
        @Override
        public int poll(long nowNs) {
            advanceTo(nowNs);
            return passOn(FRAMES_PER_TURN, nowNs) + (arrived.isEmpty() ? 0 : 1);
        }

        @Override
        public long nextDeadlineNs() {
            return nextEventNs();
        }
    }
}
