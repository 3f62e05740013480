package io.nvmeof.rdma.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.agrona.DirectBuffer;

/** Two devices on a simulated network, whose queue pairs are connected by hand just before their PSNs wrap. */
final class Rig {
    static final int FIRST_PSN = Psn.MASK - 2;
    static final int READ_DEPTH = 4;

    /** A packet as it was sent. */
    record Packet(boolean fromNear, Opcode opcode, int index, int length, boolean ackRequest) {}

    final VirtualTime time = new VirtualTime();
    final SimulatedNetwork network;
    final End near;
    final End far;
    final List<Packet> packets = new ArrayList<>();
    private final List<StoppableLoop> loops = new ArrayList<>();
    PathMtu mtu = PathMtu.MTU_1024;
    RetryPolicy retry = RetryPolicy.DEFAULT;
    Predicate<Packet> drop = _ -> false;
    QueuePair nearPair;
    QueuePair farPair;

    Rig() {
        this(1, Link.NO_WINDOW);
    }

    Rig(long seed, int windowBytes) {
        this(seed, windowBytes, DeviceOptions.defaults(), DeviceOptions.defaults());
    }

    Rig(long seed, int windowBytes, DeviceOptions nearOptions, DeviceOptions farOptions) {
        network = new SimulatedNetwork(time, seed);
        near = newEnd("192.0.2.1", windowBytes, nearOptions.withSeed(seed));
        far = newEnd("192.0.2.2", windowBytes, farOptions.withSeed(seed + 1));
        network.dropIf(this::observe);
    }

    End newEnd(String address, long seed, int windowBytes) {
        return newEnd(address, windowBytes, DeviceOptions.defaults().withSeed(seed));
    }

    private End newEnd(String address, int windowBytes, DeviceOptions options) {
        StoppableLoop loop = new StoppableLoop(time.newLoop());
        loops.add(loop);
        return new End(loop, network.attach(loop, Gid.parse(address), windowBytes), options);
    }

    Rig connect() {
        return connect(null);
    }

    /** Connects a new pair of queue pairs, the far one with a shared receive queue if given. */
    Rig connect(ReceiveQueue farShared) {
        nearPair = near.newQueuePair(null);
        farPair = far.newQueuePair(farShared);
        join(near, nearPair, far, farPair);
        join(far, farPair, near, nearPair);
        return this;
    }

    void join(End end, QueuePair queuePair, End peer, QueuePair peerPair) {
        queuePair.readyToReceive(new PeerPath(
                end.address,
                peer.address,
                peerPair.number(),
                mtu,
                FIRST_PSN,
                FIRST_PSN,
                READ_DEPTH,
                READ_DEPTH,
                0,
                retry));
        queuePair.readyToSend();
    }

    void send(long id, int offset, int length) {
        assertThat(nearPair.postSend(near.work.send(id).add(near.region, offset, length)))
                .isTrue();
    }

    void receive(long id, int offset, int length) {
        assertThat(farPair.postReceive(far.work.receive(id).add(far.region, offset, length)))
                .isTrue();
    }

    void write(long id, int offset, int length) {
        WorkRequest write = near.work.write(id, offset, far.region.remoteKey());
        assertThat(nearPair.postSend(write.add(near.region, offset, length))).isTrue();
    }

    void read(long id, int offset, int length) {
        WorkRequest read = near.work.read(id, offset, far.region.remoteKey());
        assertThat(nearPair.postSend(read.add(near.region, offset, length))).isTrue();
    }

    /** Runs for less than any timeout. */
    void settle() {
        run(Duration.ofMillis(5));
    }

    void run(Duration duration) {
        near.loop.wakeup();
        far.loop.wakeup();
        time.runFor(duration);
    }

    /** Lets time pass while no device runs, as under SIGSTOP. */
    void standStill(Duration duration) {
        loops.forEach(StoppableLoop::stop);
        time.runFor(duration);
        loops.forEach(StoppableLoop::resume);
    }

    /** Drops the first so many packets that match. */
    void dropFirst(int count, Predicate<Packet> match) {
        AtomicInteger left = new AtomicInteger(count);
        drop = packet -> match.test(packet) && left.getAndDecrement() > 0;
    }

    List<Packet> sent(Opcode.Family family) {
        return packets.stream()
                .filter(packet -> packet.opcode().family() == family)
                .toList();
    }

    void assertSameBytes(int offset, int length) {
        assertThat(near.memory.asSlice(offset, length).mismatch(far.memory.asSlice(offset, length)))
                .isEqualTo(-1);
    }

    private boolean observe(Frame frame) {
        DirectBuffer header = frame.header();
        Packet packet = new Packet(
                frame.isFrom(near.address),
                Bth.opcode(header),
                Psn.distance(Bth.psn(header), FIRST_PSN),
                frame.payloadLength(),
                Bth.requestsAck(header));
        packets.add(packet);
        return drop.test(packet);
    }
}
