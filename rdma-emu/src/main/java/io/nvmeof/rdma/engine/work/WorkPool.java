package io.nvmeof.rdma.engine.work;

import io.nvmeof.rdma.verbs.WorkRequest;
import org.jspecify.annotations.Nullable;

/** A device's spare {@link Work}. It grows to the most that was ever outstanding, and reuses the warmest first. */
public final class WorkPool {
    private @Nullable Work free;
    private int completedCount;

    public Work take(WorkRequest request, Domain domain) {
        Work work = free;
        if (work == null) {
            work = new Work();
        } else {
            free = work.next;
        }
        work.copyFrom(request, domain);
        return work;
    }

    void give(Work work) {
        work.forgetOwner();
        work.next = free;
        free = work;
    }

    void countCompleted() {
        completedCount++;
    }

    /** Completions since the last call. They count as the turn's work, so the loop stays awake to poll them. */
    public int takeCompletedCount() {
        int count = completedCount;
        completedCount = 0;
        return count;
    }
}
