package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.congestion.RateLimit;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Cnp;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Opcode;
import java.util.ArrayDeque;
import org.agrona.collections.Long2LongHashMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the adapter of a real end, since software RoCE neither obeys pauses nor knows congestion. It queues that
 * end's packets for each queue pair, sends them as its port and its rate limits allow, and answers marks with CNPs.
 */
final class Edge implements Task {
    /** Past this many, the state of idle flows is forgotten, since a peer can make up any number. */
    private static final int MAX_FLOWS = 4096;

    private static final double NS_PER_SECOND = 1e9;

    private final Long2ObjectHashMap<Flow> flows = new Long2ObjectHashMap<>();
    private final ArrayDeque<Flow> waiting = new ArrayDeque<>();
    private final ArrayDeque<Packet> notifications = new ArrayDeque<>();
    private final Long2LongHashMap quietUntilNs = new Long2LongHashMap(Long.MIN_VALUE);
    private final PacketPool pool = new PacketPool(ModelledLink.POOL_BYTES);
    private final Frame notification = new Frame();
    private final Nic nic;
    private final @Nullable CongestionControl control;
    private final int usualDscp;
    private long queuedBytes;
    private long notificationCount;

    /** Packets with a DSCP of zero, as a stock host sends them, are given the usual one. */
    Edge(Nic nic, @Nullable CongestionControl control, int usualDscp) {
        this.nic = nic;
        this.control = control;
        this.usualDscp = usualDscp;
        nic.divertTo(this::receive);
        nic.loop().add(this);
    }

    boolean hasRoom() {
        return pool.hasRoom();
    }

    long queuedBytes() {
        return queuedBytes;
    }

    long notificationCount() {
        return notificationCount;
    }

    /** Takes a real packet for the end behind another edge. False if there is no room. */
    boolean offer(Frame frame, Edge other, Packet.Exit exit) {
        Opcode opcode = Bth.opcode(frame.header());
        if (opcode == Opcode.CONGESTION_NOTIFICATION) {
            // The real end has seen a mark that this edge has answered already.
            return true;
        }
        Packet packet = pool.copyOf(frame, nic.framing());
        if (packet == null) {
            return false;
        }
        packet.origin = nic.index();
        packet.destination = other.nic.index();
        packet.exit = exit;
        packet.frame().setTrafficClass(classOf(frame));
        Flow flow = flowOf(packet);
        if (flow.isEmpty()) {
            waiting.add(flow);
        }
        (isResponse(opcode) ? flow.responses : flow.requests).add(packet);
        queuedBytes += packet.frameBytes;
        nic.loop().wakeup();
        return true;
    }

    @Override
    public int poll(long nowNs) {
        return 0;
    }

    /** The wire takes one packet at a time. */
    @Override
    public int flush(long nowNs) {
        if (!notifications.isEmpty() && nic.tryForward(notifications.element())) {
            notifications.remove();
            return 1;
        }
        for (int left = waiting.size(); left > 0; left--) {
            Flow flow = waiting.remove();
            boolean sent = flow.trySend(nowNs);
            if (!flow.isEmpty()) {
                waiting.add(flow);
            }
            if (sent) {
                return 1;
            }
        }
        return 0;
    }

    @Override
    public long nextDeadlineNs() {
        long nowNs = nic.loop().nowNs();
        long earliestNs = NEVER;
        for (Flow flow : waiting) {
            if (flow.heldUntilNs > nowNs) {
                earliestNs = Math.min(earliestNs, flow.heldUntilNs);
            }
        }
        return earliestNs;
    }

    private int classOf(Frame frame) {
        int dscp = TrafficClass.dscp(frame.trafficClass());
        int plain = TrafficClass.ofDscp(dscp == 0 ? usualDscp : dscp);
        return control == null ? plain : TrafficClass.ecnCapable(plain);
    }

    private static boolean isResponse(@Nullable Opcode opcode) {
        return opcode == Opcode.ACKNOWLEDGE || (opcode != null && opcode.family() == Opcode.Family.READ_RESPONSE);
    }

    private Flow flowOf(Packet packet) {
        if (flows.size() >= MAX_FLOWS && flows.size() >= 2 * waiting.size()) {
            flows.values().removeIf(Flow::isEmpty);
        }
        return flows.computeIfAbsent(packet.routeHash, (long _) -> new Flow());
    }

    private void receive(Packet packet) {
        Packet.Exit exit = packet.exit;
        if (exit != null) {
            if (TrafficClass.isMarked(packet.frame().trafficClass())) {
                answerMark(packet);
            }
            exit.accept(packet);
            return;
        }
        Flow flow = flows.get(packet.routeHash);
        if (flow != null && control != null) {
            flow.onNotification(control, nic.loop().nowNs());
        }
        packet.release();
    }

    /** An edge does not know the sender's queue pair, so its CNP names the flow by its route hash. */
    private void answerMark(Packet marked) {
        long nowNs = nic.loop().nowNs();
        if (control == null || nowNs < quietUntilNs.get(marked.routeHash)) {
            return;
        }
        Cnp.put(notification.header(), 0);
        notification.setHeaderLength(Opcode.CONGESTION_NOTIFICATION.headerLength());
        notification.setTrafficClass(TrafficClass.ofDscp(Cnp.DSCP));
        Packet packet = pool.copyOf(notification, nic.framing());
        if (packet == null) {
            return;
        }
        if (quietUntilNs.size() >= MAX_FLOWS) {
            quietUntilNs.clear();
        }
        quietUntilNs.put(marked.routeHash, nowNs + control.notificationSpacing().toNanos());
        packet.destination = marked.origin;
        packet.routeHash = marked.routeHash;
        notifications.add(packet);
        notificationCount++;
        nic.loop().wakeup();
    }

    /** The packets for one queue pair. Its responses keep their order, but wait for none of its requests. */
    private final class Flow {
        final ArrayDeque<Packet> requests = new ArrayDeque<>(0);
        final ArrayDeque<Packet> responses = new ArrayDeque<>(0);
        long heldUntilNs;
        private @Nullable RateLimit limit;

        boolean isEmpty() {
            return requests.isEmpty() && responses.isEmpty();
        }

        void onNotification(CongestionControl algorithm, long nowNs) {
            if (limit == null || limit.bitsPerSecond(nowNs) == RateLimit.LIFTED) {
                limit = algorithm.newLimit(nic.port(0).cable().spec().bitsPerSecond(), nowNs);
            }
            limit.onNotification(nowNs);
        }

        boolean trySend(long nowNs) {
            ArrayDeque<Packet> queue = responses.isEmpty() ? requests : responses;
            Packet packet = queue.element();
            boolean paced = Bth.opcode(packet.frame().header()) != Opcode.ACKNOWLEDGE;
            int frameBytes = packet.frameBytes;
            if ((paced && nowNs < heldUntilNs) || !nic.tryForward(packet)) {
                return false;
            }
            queue.remove();
            queuedBytes -= frameBytes;
            if (paced && limit != null) {
                int wireBytes = frameBytes + Ethernet.SPACING_BYTES;
                limit.onSent(wireBytes, nowNs);
                heldUntilNs = nowNs + (long) (wireBytes * Byte.SIZE * NS_PER_SECOND / limit.bitsPerSecond(nowNs));
            }
            return true;
        }
    }
}
