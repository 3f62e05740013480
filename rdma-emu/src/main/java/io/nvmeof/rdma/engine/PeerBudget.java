package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Link;
import java.util.ArrayDeque;

/**
 * The bytes that all queue pairs to one peer may have in flight together, since they fill the same socket buffer.
 * Each peer has its own, so one that falls silent holds up nobody else. Queue pairs wait for room in order.
 */
final class PeerBudget {
    private final ArrayDeque<SendWindow> waiters = new ArrayDeque<>();
    private final int capacityBytes;
    private long usedBytes;
    private int members;

    PeerBudget(int capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    int capacityBytes() {
        return capacityBytes;
    }

    void join() {
        members++;
    }

    /** Returns true if that was the last member. */
    boolean leave() {
        return --members == 0;
    }

    boolean hasRoom() {
        return usedBytes < capacityBytes || capacityBytes == Link.NO_WINDOW;
    }

    boolean hasWaiters() {
        return !waiters.isEmpty();
    }

    void charge(long bytes) {
        usedBytes += bytes;
        if (bytes < 0) {
            callNext();
        }
    }

    void await(SendWindow window) {
        waiters.add(window);
    }

    void cancel(SendWindow window) {
        waiters.remove(window);
    }

    void callNext() {
        if (hasWaiters() && hasRoom()) {
            waiters.remove().call();
        }
    }
}
