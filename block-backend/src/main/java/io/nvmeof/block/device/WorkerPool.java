package io.nvmeof.block.device;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A bounded set of threads for work that may block. Threads start on demand and end when idle. Unlike the JDK's
 * executors it allocates nothing for a hand-off, and it reuses the thread that ran last, whose cache is warm.
 */
final class WorkerPool {
    static final WorkerPool SHARED = new WorkerPool(64, Duration.ofSeconds(10));

    private static final Logger LOG = LoggerFactory.getLogger(WorkerPool.class);

    @FunctionalInterface
    interface Job {
        /** Does a bounded piece of work. True asks for another turn, after the jobs that are waiting. */
        boolean run(Batch batch);
    }

    private final int maxThreads;
    private final long idleLimitNs;
    private final ArrayDeque<Job> waiting = new ArrayDeque<>();
    private final ArrayDeque<Worker> idle = new ArrayDeque<>();
    private int threads;

    WorkerPool(int maxThreads, Duration idleLimit) {
        this.maxThreads = maxThreads;
        this.idleLimitNs = idleLimit.toNanos();
    }

    /** Whether less than half of the pool is busy. The other half is kept for those who have no worker at all. */
    synchronized boolean hasSpare() {
        return threads - idle.size() < maxThreads / 2;
    }

    synchronized int threads() {
        return threads;
    }

    void execute(Job job) {
        Worker worker;
        synchronized (this) {
            worker = idle.pollLast();
            if (worker != null) {
                worker.assigned = job;
            } else if (threads < maxThreads) {
                threads++;
            } else {
                waiting.add(job);
                return;
            }
        }
        // Outside the lock, since on a shared core the woken thread may run at once.
        if (worker != null) {
            LockSupport.unpark(worker.thread);
        } else {
            start(job);
        }
    }

    private void start(Job job) {
        try {
            new Worker(job).thread.start();
        } catch (OutOfMemoryError noMoreThreads) {
            // Stalling the caller is better than losing the operations.
            synchronized (this) {
                threads--;
            }
            Batch batch = new Batch();
            boolean again = true;
            while (again) {
                again = job.run(batch);
            }
        }
    }

    private final class Worker implements Runnable {
        private final Thread thread = Thread.ofPlatform()
                .name("block-worker")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this);
        private final Batch batch = new Batch();
        private volatile @Nullable Job assigned;

        Worker(Job first) {
            assigned = first;
        }

        @Override
        public void run() {
            Job job = assigned;
            while (job != null) {
                boolean again = false;
                try {
                    again = job.run(batch);
                } catch (RuntimeException e) {
                    LOG.error("a block worker's job failed", e);
                }
                job = next(again ? job : null);
            }
        }

        private @Nullable Job next(@Nullable Job unfinished) {
            synchronized (WorkerPool.this) {
                if (unfinished != null) {
                    waiting.add(unfinished);
                }
                if (!waiting.isEmpty()) {
                    return waiting.poll();
                }
                assigned = null;
                idle.addLast(this);
            }
            long deadlineNs = System.nanoTime() + idleLimitNs;
            while (assigned == null) {
                long remainingNs = deadlineNs - System.nanoTime();
                if (remainingNs <= 0) {
                    return retireUnlessAssigned();
                }
                LockSupport.parkNanos(remainingNs);
            }
            return assigned;
        }

        private @Nullable Job retireUnlessAssigned() {
            synchronized (WorkerPool.this) {
                if (assigned == null) {
                    idle.remove(this);
                    threads--;
                }
                return assigned;
            }
        }
    }
}
