package io.nvmeof.benchmarks;

import io.nvmeof.rdma.loop.Loop;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets JMH's thread start some work on a loop and wait for it, at a cost that vanishes over a batch. */
final class Batch {
    private final Semaphore done = new Semaphore(0);
    private final Loop loop;
    private volatile @Nullable String failure;

    Batch(Loop loop) {
        this.loop = loop;
    }

    void run(Runnable start) throws InterruptedException {
        loop.execute(start);
        if (!done.tryAcquire(1, TimeUnit.MINUTES) || failure != null) {
            throw new IllegalStateException(Objects.requireNonNullElse(failure, "the batch did not finish"));
        }
    }

    void finish() {
        done.release();
    }

    void fail(String cause) {
        failure = cause;
        finish();
    }
}
