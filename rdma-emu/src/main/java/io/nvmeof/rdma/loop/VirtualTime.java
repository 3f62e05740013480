package io.nvmeof.rdma.loop;

import java.time.Duration;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/**
 * A clock that jumps from event to event, and any number of loops that share it. Everything runs on the thread that
 * calls a {@code run} method, in an order that depends on nothing but the events. Not thread-safe.
 */
public final class VirtualTime {
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowNs;
    private long scheduledCount;

    public long nowNs() {
        return nowNs;
    }

    public Loop newLoop() {
        return new VirtualLoop(this);
    }

    /** Runs the action after a delay. Actions due at the same time run in the order they were scheduled. */
    public Timer schedule(long delayNs, Runnable action) {
        Event event = new Event(nowNs + Math.max(0, delayNs), scheduledCount++, action);
        events.add(event);
        return event;
    }

    /** Runs every event that is due within the duration, and leaves the clock at its end. */
    public void runFor(Duration duration) {
        runUntil(() -> false, duration);
    }

    /** Runs events until the condition holds, and returns false if the limit passes first. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        long endNs = nowNs + limit.toNanos();
        while (!condition.getAsBoolean()) {
            Event next = events.peek();
            if (next == null || next.dueNs > endNs) {
                nowNs = endNs;
                return false;
            }
            events.remove();
            if (!next.cancelled) {
                nowNs = next.dueNs;
                next.action.run();
            }
        }
        return true;
    }

    private static final class Event implements Timer, Comparable<Event> {
        private final long dueNs;
        private final long order;
        private final Runnable action;
        private boolean cancelled;

        Event(long dueNs, long order, Runnable action) {
            this.dueNs = dueNs;
            this.order = order;
            this.action = action;
        }

        @Override
        public void cancel() {
            cancelled = true;
        }

        @Override
        public int compareTo(Event other) {
            return dueNs == other.dueNs ? Long.compare(order, other.order) : Long.compare(dueNs, other.dueNs);
        }
    }
}
