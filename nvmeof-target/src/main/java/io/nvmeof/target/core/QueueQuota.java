package io.nvmeof.target.core;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Counts all reactors' queues, and the memory that they may come to use, against the {@link Limits} and the Java heap.
 * Any thread may call it.
 */
public final class QueueQuota {
    /** The most heap that one entry of a queue brings along: two requests with their work requests, and a receive. */
    public static final int HEAP_BYTES_PER_ENTRY = 2048;

    private static final int HEAP_BYTES_PER_QUEUE = 16 * 1024;

    private record Use(int queues, long capsuleBytes, long entries) {
        static final Use NONE = new Use(0, 0, 0);

        Use plus(int moreQueues, long moreBytes, int moreEntries) {
            return new Use(queues + moreQueues, capsuleBytes + moreBytes, entries + moreEntries);
        }

        long heapBytes() {
            return (long) queues * HEAP_BYTES_PER_QUEUE + entries * HEAP_BYTES_PER_ENTRY;
        }
    }

    private final Map<InetAddress, Use> byAddress = new HashMap<>();
    private final Limits limits;
    private final long heapBytes;
    private Use total = Use.NONE;

    /** Leaves half of the heap to everything else. */
    public QueueQuota(Limits limits) {
        this(limits, Runtime.getRuntime().maxMemory() / 2);
    }

    QueueQuota(Limits limits, long heapBytes) {
        this.limits = limits;
        this.heapBytes = heapBytes;
    }

    /** Reserves one queue, or returns why there is no room for it. */
    public synchronized Optional<String> reserve(InetAddress address, int entries, long capsuleBytes) {
        Use own = byAddress.getOrDefault(address, Use.NONE).plus(1, capsuleBytes, entries);
        Use all = total.plus(1, capsuleBytes, entries);
        if (all.queues() > limits.queues() || own.queues() > Math.ceilDiv(limits.queues(), 2)) {
            return Optional.of("the limit is " + limits.queues() + " queues, and half as many for one address");
        }
        if (all.capsuleBytes() > limits.capsuleMemoryBytes() || own.capsuleBytes() > limits.capsuleMemoryBytes() / 2) {
            return Optional.of("its queues would take more than their share of the capsule memory; use fewer or"
                    + " shallower ones");
        }
        if (all.heapBytes() > heapBytes || own.heapBytes() > heapBytes / 2) {
            return Optional.of("its queues would take more than their share of the Java heap; use fewer or shallower"
                    + " ones, or raise -Xmx");
        }
        byAddress.put(address, own);
        total = all;
        return Optional.empty();
    }

    /** Gives back part of one queue's reservation. */
    public synchronized void shrink(InetAddress address, int entries, long capsuleBytes) {
        giveBack(address, 0, entries, capsuleBytes);
    }

    public synchronized void release(InetAddress address, int entries, long capsuleBytes) {
        giveBack(address, 1, entries, capsuleBytes);
    }

    public synchronized int queueCount() {
        return total.queues();
    }

    private void giveBack(InetAddress address, int queues, int entries, long capsuleBytes) {
        total = total.plus(-queues, -capsuleBytes, -entries);
        byAddress.computeIfPresent(
                address, (_, use) -> use.queues() == queues ? null : use.plus(-queues, -capsuleBytes, -entries));
    }
}
