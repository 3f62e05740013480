package io.nvmeof.target.core;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Counts all reactors' queues and their capsule memory against the {@link Limits}. Any thread may call it. */
public final class QueueQuota {
    private record Use(int queues, long bytes) {
        static final Use NONE = new Use(0, 0);

        Use plus(int moreQueues, long moreBytes) {
            return new Use(queues + moreQueues, bytes + moreBytes);
        }
    }

    private final Map<InetAddress, Use> byAddress = new HashMap<>();
    private final Limits limits;
    private Use total = Use.NONE;

    public QueueQuota(Limits limits) {
        this.limits = limits;
    }

    /** Reserves one queue, or returns why there is no room for it. */
    public synchronized Optional<String> reserve(InetAddress address, long bytes) {
        Use own = byAddress.getOrDefault(address, Use.NONE).plus(1, bytes);
        Use all = total.plus(1, bytes);
        if (all.queues() > limits.queues() || own.queues() > Math.ceilDiv(limits.queues(), 2)) {
            return Optional.of("the limit is " + limits.queues() + " queues, and half as many for one address");
        }
        if (all.bytes() > limits.capsuleMemoryBytes() || own.bytes() > limits.capsuleMemoryBytes() / 2) {
            return Optional.of("its queues would take more than their share of the capsule memory; use fewer or"
                    + " shallower ones");
        }
        byAddress.put(address, own);
        total = all;
        return Optional.empty();
    }

    /** Gives back part of one queue's reservation. */
    public synchronized void shrink(InetAddress address, long bytes) {
        total = total.plus(0, -bytes);
        byAddress.computeIfPresent(address, (_, use) -> use.plus(0, -bytes));
    }

    public synchronized void release(InetAddress address, long bytes) {
        total = total.plus(-1, -bytes);
        byAddress.computeIfPresent(address, (_, use) -> use.queues() == 1 ? null : use.plus(-1, -bytes));
    }

    public synchronized int queueCount() {
        return total.queues();
    }
}
