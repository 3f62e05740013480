package io.nvmeof.rdma.engine.work;

import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.QueuePair;

/** A completion queue. It holds only work that its user posted, so no peer can grow it. */
public final class Completions implements CompletionQueue {
    private final WorkList finished = new WorkList();
    private final WorkPool pool;
    private final Runnable onReady;

    public Completions(WorkPool pool, Runnable onReady) {
        this.pool = pool;
        this.onReady = onReady;
    }

    /** Checks that a completion queue was made by the device with this pool. */
    public static Completions of(CompletionQueue queue, WorkPool pool) {
        if (queue instanceof Completions completions && completions.pool == pool) {
            return completions;
        }
        throw new IllegalArgumentException("the completion queue belongs to another device");
    }

    public void complete(Work work, QueuePair owner, Completion.Status status) {
        if (status == Completion.Status.SUCCESS && !work.signalled) {
            pool.give(work);
            return;
        }
        work.finish(owner, status);
        finished.add(work);
        if (finished.size() == 1) {
            pool.countCompleted();
            onReady.run();
        }
    }

    @Override
    public int poll(Handler handler, int limit) {
        for (int count = 0; count < limit; count++) {
            Work work = finished.poll();
            if (work == null) {
                return count;
            }
            handler.onCompletion(work);

            pool.give(work);
        }
        return limit;
    }

    @Override
    public boolean isEmpty() {
        return finished.size() == 0;
    }
}
