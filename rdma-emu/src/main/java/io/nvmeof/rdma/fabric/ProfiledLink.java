package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Runs a port in each direction in front of another link, on the loop's clock. The model keeps its own time and catches
 * up in each turn, so a late turn delays frames but does not lower the rate.
 */
final class ProfiledLink extends ModelledLink {
    private static final int PRIORITY = 0;

    private final Agenda agenda = new Agenda();
    private final PacketPool outboundPool = new PacketPool(POOL_BYTES);

    private final long bufferBytes;
    private final Cable cable;
    private final EgressPort outbound;
    private final EgressPort inbound;
    private long countedDrops;

    ProfiledLink(Link inner, Loop loop, Profile profile) {
        super(inner, loop);
        bufferBytes = profile.bufferBytes();
        cable = new Cable(profile.cable(), new SplittableRandom(profile.seed()));
        PortSpec policy = PortSpec.of(Qos.DEFAULT, Pfc.OFF, profile.ecn());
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
        cable.startFaults(loop.nowNs());
        super.start(newHandler);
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

    @Override
    void advanceTo(long nowNs) {
        agenda.advanceTo(nowNs);
        long drops = inbound.meter().drops() + outbound.meter().drops();
        counters.add(Counter.DROP_BY_PROFILE, drops - countedDrops);
        countedDrops = drops;
    }

    @Override
    long nextEventNs() {
        return agenda.nextNs();
    }

    @Override
    void hurry() {
        agenda.advanceTo(Task.NEVER - 1);
    }

    @Override
    void onFrame(Frame frame, long nowNs) {
        agenda.advanceTo(nowNs);
        if (inbound.queuedBytes(PRIORITY) < bufferBytes) {
            inbound.offer(frame, Framing.ROCE_V2, PRIORITY);
        } else {
            inbound.meter().countDrop(DropCause.BUFFER_FULL);
        }
    }
}
