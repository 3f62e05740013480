package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.wire.Ethernet;
import org.jspecify.annotations.Nullable;

/** An adapter's port. It holds no queue, so its device chooses each packet at the moment that the wire is free. */
final class Nic extends BaseLink implements FabricNode, EgressPort.Owner {
    private static final int INDEX_MASK = 0xFFFF;
    private static final Gid FIRST_IPV4_ADDRESS = Gid.parse("10.0.0.1");
    private static final Gid FIRST_LINK_LOCAL_ADDRESS = Gid.parse("fe80::1");

    /** An adapter obeys whatever pause it is sent, and sends none. */
    private static final EgressPort.Policy POLICY = new EgressPort.Policy(
            Qos.DEFAULT, new Pfc((1 << Ethernet.PRIORITIES) - 1, 0, 0, 0, Pfc.MAX_QUANTA, 0), Ecn.OFF);

    private final Frame outgoing = new Frame();
    private final Loop loop;
    private final Framing framing;
    private final EgressPort port;

    /** That of the switch at the other end, so that both mean the same by a priority. */
    private final Qos qos;

    Nic(VirtualTime time, PacketPool pool, int index, Framing framing, Cable cable, Qos qos) {
        super(addressOf(index, framing), NO_WINDOW, Shard.WHOLE);
        this.framing = framing;
        this.qos = qos;
        loop = time.newLoop();
        port = new EgressPort(time.agenda(), pool, cable, POLICY, this);
    }

    private static Gid addressOf(int index, Framing framing) {
        Gid first = framing.routable() ? FIRST_IPV4_ADDRESS : FIRST_LINK_LOCAL_ADDRESS;
        return new Gid(first.high(), first.low() + index);
    }

    /** Which adapter has the address that ends so. */
    static int indexOf(long addressLow) {
        return (int) (addressLow - 1) & INDEX_MASK;
    }

    Loop loop() {
        return loop;
    }

    @Override
    public EgressPort port(int index) {
        return port;
    }

    @Override
    public void receive(int portIndex, Packet packet) {
        Frame incoming = packet.frame();
        if (incoming.isTo(address()) && packet.framing.routable() == framing.routable()) {
            handler.onFrame(incoming, loop.nowNs());
            loop.wakeup();
        } else {
            counters.increment(Counter.DROP_WRONG_ADDRESS);
        }
        packet.release();
    }

    @Override
    public void onIdle() {
        loop.wakeup();
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return PathMtu.fitting(port.cable().spec().mtuBytes());
    }

    @Override
    public @Nullable Frame claim(int trafficClass) {
        if (port.isIdleFor(qos.priorityOf(framing, trafficClass))) {
            return outgoing;
        }
        port.callWhenIdle();
        return null;
    }

    @Override
    public void send(Frame frame, long nowNs) {
        port.offer(frame, framing, qos.priorityOf(framing, frame.trafficClass()));
    }

    @Override
    public void close() {
        handler = NOBODY;
    }
}
