package io.nvmeof.rdma.link.simulated;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.base.Hub;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.link.cable.Wire;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Joins devices in {@link VirtualTime}. Packets cross it as bytes with a real ICRC, so a corrupted one is caught the
 * way it would be on a wire. The same seed gives the same run.
 */
public final class SimulatedNetwork {
    private final Hub hub = new Hub();
    private final PacketPool pool = new PacketPool(Long.MAX_VALUE);
    private final PacketCodec codec = new PacketCodec(/* roceV1= */ false);
    private final MemorySegment bytes = Arena.ofAuto().allocate(PacketCodec.MAX_PACKET_BYTES);
    private final Frame incoming = new Frame();
    private final VirtualTime time;
    private final RandomGenerator random;
    private Impairments impairments;
    private Wire wire;
    private Predicate<Frame> dropped = _ -> false;

    public SimulatedNetwork(VirtualTime time, long seed) {
        this.time = time;
        random = new SplittableRandom(seed);
        impair(Impairments.NONE);
    }

    /** Makes the link of a new device, which runs on this loop. */
    public Link attach(Loop loop, Gid address) {
        return attach(loop, address, Link.NO_WINDOW);
    }

    /** Makes a link that asks its device to keep within a window, as a socket's would. */
    public Link attach(Loop loop, Gid address, int windowBytes) {
        return hub.attach(new Hub.Member(hub, address, windowBytes) {
            @Override
            public boolean carriesAnnexes() {
                return true;
            }

            @Override
            public void send(Frame frame, long nowNs) {
                carry(frame);
                frame.setAnnex(null);
            }

            @Override
            public void receive(Frame frame, long nowNs) {
                super.receive(frame, nowNs);
                loop.wakeup();
            }
        });
    }

    /** Applies to packets sent from now on. */
    public void impair(Impairments newImpairments) {
        impairments = newImpairments;
        Cable cable = new Cable(impairments.toCable(), random);
        cable.startFaults(time.nowNs());
        wire = new Wire(time.agenda(), cable, _ -> {});
        wire.leadTo(packet -> deliver(packet, cable.happens(newImpairments.corruption())));
    }

    /** Shows the predicate every packet as it is sent, and drops those it picks. Replaces the predicate before. */
    public void dropIf(Predicate<Frame> predicate) {
        dropped = predicate;
    }

    private void carry(Frame frame) {
        if (dropped.test(frame) || frame.payloadLength() > impairments.maxPayloadBytes()) {
            return;
        }
        int copies = wire.cable().happens(impairments.duplication()) ? 2 : 1;
        for (int copy = 0; copy < copies; copy++) {
            wire.carry(requireNonNull(pool.copyOf(frame, Framing.ROCE_V2)), time.nowNs());
        }
    }

    private void deliver(Packet packet, boolean corrupted) {
        int length = codec.encode(packet.frame(), bytes, 0);
        incoming.copyEnvelopeFrom(packet.frame());
        packet.release();
        if (corrupted) {
            int index = random.nextInt(length);
            bytes.set(JAVA_BYTE, index, (byte) (bytes.get(JAVA_BYTE, index) ^ (1 << random.nextInt(Byte.SIZE))));
        }
        Hub.Member receiver = hub.receiverOf(incoming);
        if (receiver == null) {
            return;
        }
        Counter drop = codec.decode(incoming, bytes, 0, length);
        if (drop == null) {
            receiver.receive(incoming, time.nowNs());
        } else {
            receiver.counters().increment(drop);
        }
    }
}
