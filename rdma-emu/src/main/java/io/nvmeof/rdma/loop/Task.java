package io.nvmeof.rdma.loop;

/**
 * Something that a {@link Loop} drives. Each turn polls, then settles the tasks in the order they were added, and
 * flushes them in the opposite order. So a device, added first, receives before its users run and transmits after them.
 */
public interface Task {
    /** The deadline of a task that has none. */
    long NEVER = Long.MAX_VALUE;

    /** Takes in a bounded amount of input, and returns how much. The loop sleeps only after a turn of all zeros. */
    int poll(long nowNs);

    /** Does work that all tasks' polls have gathered for it, and returns how much. */
    default int settle(long nowNs) {
        return 0;
    }

    /** Sends what this turn produced, and returns how much. */
    default int flush(long nowNs) {
        return 0;
    }

    /** When the task needs a turn even if nothing wakes the loop. */
    default long nextDeadlineNs() {
        return NEVER;
    }
}
