package io.nvmeof.block.device;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockIoQueue;
import java.util.function.Consumer;

/**
 * A device's queue for one kind of blocking work, and its share of the pool. While operations are quick, one worker
 * takes them in batches, which spreads the cost of waking threads. Once they wait for a disk, they go singly to as many
 * workers as the queue may have.
 */
final class WorkQueue implements WorkerPool.Job {
    /** A copy to or from the page cache is quicker than this, and a visit to a disk is slower. */
    private static final long SLOW_OPERATION_NS = 50_000;

    private static final long STALLED_BATCH_NS = 5_000_000;
    private static final int MAX_BATCH = 128;

    private final WorkerPool pool;
    private final int maxWorkers;
    private final boolean takesAll;
    private final Consumer<Batch> work;

    private final BlockIoQueue queue = new BlockIoQueue();
    private volatile int workers;
    private boolean slow;
    private long progressNs;
    private boolean closed;

    private WorkQueue(WorkerPool pool, int maxWorkers, boolean takesAll, Consumer<Batch> work) {
        this.pool = pool;
        this.maxWorkers = maxWorkers;
        this.takesAll = takesAll;
        this.work = work;
    }

    /** For operations that each take their own time. {@code work} empties its batch, and must not throw. */
    static WorkQueue separate(WorkerPool pool, int maxWorkers, Consumer<Batch> work) {
        return new WorkQueue(pool, maxWorkers, false, work);
    }

    /** For operations that can share one piece of work: a single worker takes all that are waiting. */
    static WorkQueue grouped(WorkerPool pool, Consumer<Batch> work) {
        return new WorkQueue(pool, 1, true, work);
    }

    /** Takes everything from {@code operations}, unless the queue is closed. */
    boolean offer(BlockIoQueue operations) {
        boolean recruit;
        synchronized (this) {
            if (closed) {
                return false;
            }
            queue.takeAll(operations);
            long nowNs = System.nanoTime();
            recruit = workers == 0 || ((slow || nowNs - progressNs > STALLED_BATCH_NS) && mayGrow());
            if (recruit) {
                workers++;
                progressNs = nowNs;
            }
        }
        if (recruit) {
            pool.execute(this);
        }
        return true;
    }

    /** Whether everything that was offered has been done. */
    boolean isIdle() {
        return workers == 0;
    }

    private boolean mayGrow() {
        return workers < maxWorkers && pool.hasSpare();
    }

    @Override
    public boolean run(Batch batch) {
        int count = take(batch.waiting);
        long startNs = System.nanoTime();
        if (count > 0) {
            work.accept(batch);
        }
        long endNs = System.nanoTime();
        synchronized (this) {
            if (count > 0) {
                slow = endNs - startNs > count * SLOW_OPERATION_NS;
                progressNs = endNs;
            }
            if (!queue.isEmpty()) {
                return true;
            }
            workers--;
            if (closed) {
                notifyAll();
            }
            return false;
        }
    }

    private int take(BlockIoQueue taken) {
        int count = 0;
        boolean recruit;
        synchronized (this) {
            int limit = takesAll ? Integer.MAX_VALUE : slow ? 1 : MAX_BATCH;
            for (; count < limit && !queue.isEmpty(); count++) {
                taken.add(requireNonNull(queue.poll()));
            }
            recruit = slow && !queue.isEmpty() && mayGrow();
            if (recruit) {
                workers++;
            }
        }
        if (recruit) {
            pool.execute(this);
        }
        return count;
    }

    /** Refuses further offers, and waits for the rest. An interrupt is kept for later. */
    synchronized void drain() {
        closed = true;
        boolean interrupted = false;
        while (workers > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
