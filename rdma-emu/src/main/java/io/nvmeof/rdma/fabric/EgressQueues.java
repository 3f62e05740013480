package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** A port's eight queues. Strict priorities go first, and the rest share by start-time fair queueing, in bytes. */
final class EgressQueues {
    static final int NONE = -1;

    private final List<ArrayDeque<Packet>> queues = new ArrayList<>();
    private final long[] bytes = new long[Ethernet.PRIORITIES];
    private final double[] costPerByte = new double[Ethernet.PRIORITIES];

    /** When each priority may next start, on a clock that runs with the weighted bytes sent. */
    private final double[] nextStart = new double[Ethernet.PRIORITIES];

    private final int strictPriorities;
    private double lastStart;
    private int waitingPriorities;
    private long totalBytes;
    private long peakBytes;

    EgressQueues(Qos qos) {
        strictPriorities = qos.strictPriorities();
        for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
            queues.add(new ArrayDeque<>(0));
            costPerByte[priority] = 1.0 / qos.weights().get(priority);
        }
    }

    int waitingPriorities() {
        return waitingPriorities;
    }

    long bytes(int priority) {
        return bytes[priority];
    }

    long totalBytes() {
        return totalBytes;
    }

    long takePeakBytes() {
        long peak = peakBytes;
        peakBytes = totalBytes;
        return peak;
    }

    void add(Packet packet) {
        queues.get(packet.priority).add(packet);
        waitingPriorities |= 1 << packet.priority;
        bytes[packet.priority] += packet.frameBytes;
        totalBytes += packet.frameBytes;
        peakBytes = Math.max(peakBytes, totalBytes);
    }

    /** Picks the priority to serve and charges it for its first packet, or returns {@link #NONE}. */
    int pick(int pausedPriorities) {
        int ready = waitingPriorities & ~pausedPriorities;
        if ((ready & strictPriorities) != 0) {
            return Integer.numberOfTrailingZeros(Integer.highestOneBit(ready & strictPriorities));
        }
        int chosen = NONE;
        for (int left = ready; left != 0; left &= left - 1) {
            int priority = Integer.numberOfTrailingZeros(left);
            // A priority that was idle or paused has saved nothing up.
            nextStart[priority] = Math.max(nextStart[priority], lastStart);
            if (chosen == NONE || nextStart[priority] < nextStart[chosen]) {
                chosen = priority;
            }
        }
        if (chosen != NONE) {
            lastStart = nextStart[chosen];
            nextStart[chosen] += queues.get(chosen).element().frameBytes * costPerByte[chosen];
        }
        return chosen;
    }

    Packet remove(int priority) {
        Packet packet = queues.get(priority).remove();
        if (queues.get(priority).isEmpty()) {
            waitingPriorities &= ~(1 << priority);
        }
        bytes[priority] -= packet.frameBytes;
        totalBytes -= packet.frameBytes;
        return packet;
    }
}
