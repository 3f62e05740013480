package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketQueue;

/** A port's eight queues. Strict priorities go first, and the rest share by start-time fair queueing, in bytes. */
final class EgressQueues {
    static final int NONE = -1;

    /** All that a packet needs of its priority, in one object, since a large fabric waits mostly for memory. */
    private static final class ClassQueue extends PacketQueue {
        private final double costPerByte;
        private long bytes;

        /** When it may next start, on a clock that runs with the weighted bytes sent. */
        private double nextStart;

        ClassQueue(int weight) {
            costPerByte = 1.0 / weight;
        }
    }

    private final ClassQueue[] queues;
    private final int strictPriorities;
    private double lastStart;
    private int waitingPriorities;
    private long totalBytes;
    private long peakBytes;

    EgressQueues(Qos qos) {
        strictPriorities = qos.strictPriorities();
        queues = qos.weights().stream().map(ClassQueue::new).toArray(ClassQueue[]::new);
    }

    int waitingPriorities() {
        return waitingPriorities;
    }

    long bytes(int priority) {
        return queues[priority].bytes;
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
        ClassQueue queue = queues[packet.priority];
        queue.add(packet);
        queue.bytes += packet.frameBytes;
        waitingPriorities |= 1 << packet.priority;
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
            ClassQueue queue = queues[priority];
            // A priority that was idle or paused has saved nothing up.
            queue.nextStart = Math.max(queue.nextStart, lastStart);
            if (chosen == NONE || queue.nextStart < queues[chosen].nextStart) {
                chosen = priority;
            }
        }
        if (chosen != NONE) {
            ClassQueue queue = queues[chosen];
            lastStart = queue.nextStart;
            queue.nextStart += queue.first().frameBytes * queue.costPerByte;
        }
        return chosen;
    }

    Packet remove(int priority) {
        ClassQueue queue = queues[priority];
        Packet packet = queue.remove();
        if (queue.isEmpty()) {
            waitingPriorities &= ~(1 << priority);
        }
        queue.bytes -= packet.frameBytes;
        totalBytes -= packet.frameBytes;
        return packet;
    }
}
