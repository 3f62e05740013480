package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.wire.Ethernet;
import org.jspecify.annotations.Nullable;

/** An adapter's port. It holds no queue, so its device chooses each packet at the moment that the wire is free. */
final class Nic implements FabricNode, Link, EgressPort.Owner {
    private static final int INDEX_MASK = 0xFFFF;
    private static final Gid FIRST_IPV4_ADDRESS = Gid.parse("10.0.0.1");
    private static final Gid FIRST_LINK_LOCAL_ADDRESS = Gid.parse("fe80::1");

    /** An adapter obeys whatever pause it is sent, and sends none. */
    private static final EgressPort.Policy POLICY = new EgressPort.Policy(
            Qos.DEFAULT, new Pfc((1 << Ethernet.PRIORITIES) - 1, 0, 0, 0, Pfc.MAX_QUANTA, 0), Ecn.OFF);

    private final Counters counters = new Counters();
    private final Frame outgoing = new Frame();
    private final Frame incoming = new Frame();
    private final Loop loop;
    private final Gid address;
    private final Framing framing;
    private final EgressPort port;

    /** That of the switch at the other end, so that both mean the same by a priority. */
    private final Qos qos;

    private FrameHandler handler = (_, _) -> {};

    Nic(VirtualTime time, PacketPool pool, int index, Framing framing, Cable cable, Qos qos) {
        this.framing = framing;
        this.qos = qos;
        loop = time.newLoop();
        Gid first = framing.routable() ? FIRST_IPV4_ADDRESS : FIRST_LINK_LOCAL_ADDRESS;
        address = new Gid(first.high(), first.low() + index);
        port = new EgressPort(time.agenda(), pool, cable, POLICY, this);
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
        packet.showIn(incoming);
        if (incoming.isTo(address) && packet.framing.routable() == framing.routable()) {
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
    public Gid address() {
        return address;
    }

    @Override
    public Counters counters() {
        return counters;
    }

    @Override
    public PathMtu pathMtu(Gid remote) {
        return PathMtu.fitting(port.cable().spec().mtuBytes());
    }

    @Override
    public void start(FrameHandler newHandler) {
        handler = newHandler;
    }

    @Override
    public int poll(long nowNs) {
        return 0;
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
    public void flush(long nowNs) {
        // Every frame was copied as it was sent.
    }

    @Override
    public void close() {
        handler = (_, _) -> {};
    }
}
