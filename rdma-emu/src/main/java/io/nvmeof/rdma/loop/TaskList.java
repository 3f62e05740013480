package io.nvmeof.rdma.loop;

import java.util.function.Consumer;
import org.agrona.collections.ArrayUtil;

/** The tasks of one loop, which may come and go during a turn. */
final class TaskList {
    private final Consumer<Throwable> onFailure;
    private Task[] tasks = new Task[0];

    /** Unless {@code onFailure} throws, a task that fails does not cost the others their turn. */
    TaskList(Consumer<Throwable> onFailure) {
        this.onFailure = onFailure;
    }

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
            try {
                work += task.poll(nowNs);
            } catch (RuntimeException | Error failure) {
                onFailure.accept(failure);
            }
        }
        for (Task task : tasks) {
            try {
                work += task.settle(nowNs);
            } catch (RuntimeException | Error failure) {
                onFailure.accept(failure);
            }
        }
        Task[] flushing = tasks;
        for (int i = flushing.length - 1; i >= 0; i--) {
            try {
                work += flushing[i].flush(nowNs);
            } catch (RuntimeException | Error failure) {
                onFailure.accept(failure);
            }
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
