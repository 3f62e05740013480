package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.util.ArrayDeque;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Runs a port in each direction in front of another link, on the loop's clock. The model keeps its own time and catches
 * up in each turn, so a late turn delays frames but does not lower the rate.
 *
 * <p>It copies each payload, and may lose it, so it is never {@linkplain #isDirect direct}.
 */
final class ProfiledLink extends BaseLink {
    /** The most memory for the frames under way in one direction. */
    private static final long POOL_BYTES = 32 << 20;

    private static final int FRAMES_PER_TURN = 256;
    private static final int PRIORITY = 0;

    private final Agenda agenda = new Agenda();
    private final PacketPool outboundPool = new PacketPool(POOL_BYTES);
    private final ArrayDeque<Packet> departed = new ArrayDeque<>();
    private final ArrayDeque<Packet> arrived = new ArrayDeque<>();
    private final Frame outgoing = new Frame();
    private final Task clockwork = new Clockwork();
    private final Link inner;
    private final Loop loop;
    private final long bufferBytes;
    private final Cable cable;
    private final EgressPort outbound;
    private final EgressPort inbound;
    private long countedDrops;

    ProfiledLink(Link inner, Loop loop, Profile profile) {
        super(inner);
        this.inner = inner;
        this.loop = loop;
        bufferBytes = profile.bufferBytes();
        cable = new Cable(profile.cable(), new SplittableRandom(profile.seed()));
        EgressPort.Policy policy = new EgressPort.Policy(Qos.DEFAULT, Pfc.OFF, profile.ecn());
        EgressPort.Owner nobody = new EgressPort.Owner() {};
        outbound = new EgressPort(agenda, outboundPool, cable, policy, nobody);
        inbound = new EgressPort(agenda, new PacketPool(POOL_BYTES), cable, policy, nobody);
        outbound.leadTo(departed::add);
        inbound.leadTo(arrived::add);
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return PathMtu.fitting(
                Math.min(cable.spec().mtuBytes(), inner.pathMtu(remote).bytes() + PathMtu.HEADROOM_BYTES));
    }

    @Override
    public void start(FrameHandler newHandler) {
        super.start(newHandler);
        cable.startFaults(loop.nowNs());
        loop.add(clockwork);
        inner.start(this::onFrame);
    }

    @Override
    public int poll(long nowNs) {
        int work = inner.poll(nowNs);
        agenda.advanceTo(nowNs);
        for (int left = FRAMES_PER_TURN; left > 0 && !arrived.isEmpty(); left--) {
            Packet packet = arrived.remove();
            handler.onFrame(packet.frame(), nowNs);
            packet.release();
            work++;
        }
        return work;
    }

    /** Room comes back only when a frame moves on, and the loop takes a turn for that. */
    @Override
    public @Nullable Frame claim(int trafficClass) {
        return outbound.queuedBytes(PRIORITY) < bufferBytes && outboundPool.hasRoom() ? outgoing : null;
    }

    @Override
    public void send(Frame frame, long nowNs) {
        agenda.advanceTo(nowNs);
        outbound.offer(frame, Framing.ROCE_V2, PRIORITY);
    }

    /** What is still under way leaves at once, so that peers hear that they are disconnected. */
    @Override
    public void close() {
        if (isStarted()) {
            agenda.advanceTo(Task.NEVER - 1);
            passOn(Integer.MAX_VALUE, loop.nowNs());
            loop.remove(clockwork);
        }
        inner.close();
    }

    private void onFrame(Frame frame, long nowNs) {
        agenda.advanceTo(nowNs);
        if (inbound.queuedBytes(PRIORITY) < bufferBytes) {
            inbound.offer(frame, Framing.ROCE_V2, PRIORITY);
        } else {
            inbound.meter().countDrop(DropCause.BUFFER_FULL);
        }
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
            agenda.advanceTo(nowNs);
            long drops = inbound.meter().drops() + outbound.meter().drops();
            counters.add(Counter.DROP_BY_PROFILE, drops - countedDrops);
            countedDrops = drops;
            return passOn(FRAMES_PER_TURN, nowNs) + (arrived.isEmpty() ? 0 : 1);
        }

        @Override
        public long nextDeadlineNs() {
            return agenda.nextNs();
        }
    }
}
