package io.nvmeof.rdma.loop;

import org.agrona.collections.ArrayUtil;

/** The tasks of one loop, which may come and go during a turn. */
final class TaskList {
    private Task[] tasks = new Task[0];

    void add(Task task) {
        tasks = ArrayUtil.add(tasks, task);
    }

    void remove(Task task) {
        tasks = ArrayUtil.remove(tasks, task);
    }

    /** Runs one turn and returns its work count. A task removed meanwhile may still be polled in it. */
    int turn(long nowNs) {
        int work = 0;
        for (Task task : tasks) {
            work += task.poll(nowNs);
        }
        for (Task task : tasks) {
            work += task.settle(nowNs);
        }
        Task[] flushing = tasks;
        for (int i = flushing.length - 1; i >= 0; i--) {
            work += flushing[i].flush(nowNs);
        }
        return work;
    }

    long nextDeadlineNs() {
        long earliestNs = Task.NEVER;
        for (Task task : tasks) {
            earliestNs = Math.min(earliestNs, task.nextDeadlineNs());
        }
        return earliestNs;
    }
}
