package io.nvmeof.rdma.link.simulated;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/**
 * Joins devices in {@link VirtualTime}. Packets cross it as bytes with a real ICRC, so a corrupted one is caught the
 * way it would be on a wire. The same seed gives the same run.
 */
public final class SimulatedNetwork {
    private static final int MAX_DELAY_FACTOR = 4;

    private final Map<Gid, SimulatedLink> links = new HashMap<>();
    private final PacketCodec codec = new PacketCodec();
    private final VirtualTime time;
    private final RandomGenerator random;
    private Impairments impairments = Impairments.NONE;
    private Predicate<Frame> dropped = _ -> false;

    public SimulatedNetwork(VirtualTime time, long seed) {
        this.time = time;
        random = new SplittableRandom(seed);
    }

    /** Makes the link of a new device, which runs on this loop. */
    public Link attach(Loop loop, Gid address) {
        return attach(loop, address, Link.NO_WINDOW);
    }

    /** Makes a link that asks its device to keep within a window, as a socket's would. */
    public Link attach(Loop loop, Gid address, int windowBytes) {
        SimulatedLink link = new SimulatedLink(loop, address, windowBytes);
        if (links.putIfAbsent(address, link) != null) {
            throw new IllegalArgumentException(address + " is already attached");
        }
        return link;
    }

    /** Applies to packets sent from now on. */
    public void impair(Impairments newImpairments) {
        impairments = newImpairments;
    }

    /** Shows the predicate every packet as it is sent, and drops those it picks. Replaces the predicate before. */
    public void dropIf(Predicate<Frame> predicate) {
        dropped = predicate;
    }

    private void carry(Frame frame) {
        if (dropped.test(frame) || frame.payloadLength() > impairments.maxPayloadBytes()) {
            return;
        }
        Gid source = new Gid(frame.sourceHigh(), frame.sourceLow());
        Gid destination = new Gid(frame.destinationHigh(), frame.destinationLow());
        int trafficClass = frame.trafficClass();
        byte[] sent = codec.encode(frame);
        int copies = happens(impairments.duplication()) ? 2 : 1;
        for (int copy = 0; copy < copies; copy++) {
            if (!happens(impairments.loss())) {
                byte[] bytes = happens(impairments.corruption()) ? withFlippedBit(sent) : sent;
                time.schedule(pickDelayNs(), () -> deliver(source, destination, trafficClass, bytes));
            }
        }
    }

    private long pickDelayNs() {
        long delayNs = impairments.delay().toNanos();
        return happens(impairments.reordering()) ? random.nextLong(delayNs, MAX_DELAY_FACTOR * delayNs) : delayNs;
    }

    private byte[] withFlippedBit(byte[] original) {
        byte[] bytes = original.clone();
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        return bytes;
    }

    private boolean happens(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    private void deliver(Gid source, Gid destination, int trafficClass, byte[] bytes) {
        SimulatedLink link = links.get(destination);
        if (link == null) {
            return;
        }
        Frame frame = codec.decode(source, destination, bytes, link.counters);
        if (frame != null) {
            frame.setTrafficClass(trafficClass);
            link.handler.onFrame(frame, time.nowNs());
            link.loop.wakeup();
        }
    }

    private final class SimulatedLink implements Link {
        private final Loop loop;
        private final Gid address;
        private final int windowBytes;
        private final Counters counters = new Counters();
        private final Frame outgoing = new Frame();
        private FrameHandler handler = (_, _) -> {};

        SimulatedLink(Loop loop, Gid address, int windowBytes) {
            this.loop = loop;
            this.address = address;
            this.windowBytes = windowBytes;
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
            return PathMtu.MTU_4096;
        }

        @Override
        public int windowBytes() {
            return windowBytes;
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
        public Frame claim(int trafficClass) {
            return outgoing;
        }

        @Override
        public void send(Frame frame, long nowNs) {
            carry(frame);
        }

        @Override
        public void flush(long nowNs) {
            // Every frame was copied as it was sent.
        }

        @Override
        public void close() {
            links.remove(address, this);
        }
    }
}
