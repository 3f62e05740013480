package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Shard;
import io.nvmeof.rdma.link.base.BaseLink;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An adapter's port. It holds no queue, so its device chooses each packet at the moment that the wire is free. */
final class Nic extends BaseLink implements FabricNode, EgressPort.Owner {
    private static final int ALL_PRIORITIES = (1 << Ethernet.PRIORITIES) - 1;
    private static final Gid FIRST_IPV4_ADDRESS = Gid.parse("10.0.0.1");
    private static final Gid FIRST_LINK_LOCAL_ADDRESS = Gid.parse("fe80::1");

    /** An adapter obeys whatever pause it is sent. */
    private static final PortSpec POLICY = PortSpec.of(
            Qos.DEFAULT, new Pfc(ALL_PRIORITIES, Pfc.Thresholds.fixed(0, 0), 0, Pfc.MAX_QUANTA, 0), Ecn.OFF);

    private final Frame outgoing = new Frame();
    private final Loop loop;
    private final Framing framing;
    private final EgressPort port;

    /** That of the switch at the other end, so that both mean the same by a priority. */
    private final Qos qos;

    private final int index;
    private final Agenda.Alarm storm;
    private @Nullable Consumer<Packet> edge;
    private @Nullable Consumer<Packet> pfcWatcher;

    Nic(VirtualTime time, Agenda agenda, PacketPool pool, int index, Framing framing, Cable cable, Qos qos) {
        super(addressOf(index, framing), NO_WINDOW, Shard.WHOLE);
        this.framing = framing;
        this.qos = qos;
        loop = time.newLoop(agenda);
        port = new EgressPort(agenda, pool, cable, POLICY, this);
        this.index = index;
        storm = agenda.newAlarm(this::pauseNeighbour);
    }

    private static Gid addressOf(int index, Framing framing) {
        Gid first = framing.routable() ? FIRST_IPV4_ADDRESS : FIRST_LINK_LOCAL_ADDRESS;
        return new Gid(first.high(), first.low() + index);
    }

    int index() {
        return index;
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
        if (edge != null) {
            edge.accept(packet);
            return;
        }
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
    public void onPfcFrame(Packet pfcFrame) {
        if (pfcWatcher != null) {
            pfcWatcher.accept(pfcFrame);
        }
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
    public boolean isBusy() {
        if (!port.isSending()) {
            return false;
        }
        port.callWhenIdle();
        return true;
    }

    @Override
    public boolean carriesAnnexes() {
        return true;
    }

    @Override
    public void send(Frame frame, long nowNs) {
        port.offer(frame, framing, qos.priorityOf(framing, frame.trafficClass()));
        frame.setAnnex(null);
    }

    @Override
    public void close() {
        handler = NOBODY;
    }

    /** Hands over whatever arrives, whoever it is addressed to, in place of serving a device. */
    void divertTo(Consumer<Packet> receiver) {
        edge = receiver;
    }

    /** The watcher sees each PFC frame that arrives, and must not keep it. */
    void showPfcFramesTo(Consumer<Packet> watcher) {
        pfcWatcher = watcher;
    }

    boolean isStorming() {
        return storm.isSet();
    }

    Framing framing() {
        return framing;
    }

    /** Sends a packet from elsewhere, if it can leave at once. Otherwise the loop is woken when it might. */
    boolean tryForward(Packet packet) {
        int trafficClass = packet.frame().trafficClass();
        if (claim(trafficClass) == null) {
            return false;
        }
        packet.priority = qos.priorityOf(framing, trafficClass);
        port.offer(packet);
        return true;
    }

    /** In a storm an adapter pauses every priority without end, as one with a stuck receive path does. */
    void setStorming(boolean storming) {
        if (storming) {
            pauseNeighbour();
        } else if (storm.isSet()) {
            storm.cancel();
            announceAll(false);
        }
    }

    private void pauseNeighbour() {
        storm.setFor(loop.nowNs()
                + IngressAccount.refreshNs(POLICY.pfc(), port.cable().spec()));
        announceAll(true);
    }

    private void announceAll(boolean holdBack) {
        for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
            port.announce(priority, holdBack);
        }
    }
}
