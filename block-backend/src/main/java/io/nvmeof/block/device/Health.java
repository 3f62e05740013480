package io.nvmeof.block.device;

import io.nvmeof.block.system.StoreException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs one device's failures, at a bounded rate, and remembers the one that ended it. Thread-safe. */
final class Health {
    private static final Logger LOG = LoggerFactory.getLogger(Health.class);
    private static final long LOG_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

    private final String name;
    private volatile @Nullable StoreException fatal;
    private long nextLineNs = System.nanoTime();
    private long unlogged;

    Health(String name) {
        this.name = name;
    }

    boolean failed() {
        return fatal != null;
    }

    synchronized void report(@Nullable String problem) {
        long nowNs = System.nanoTime();
        if (nowNs - nextLineNs < 0) {
            unlogged++;
            return;
        }
        LOG.error("{}: {}{}", name, problem, unlogged == 0 ? "" : " (" + unlogged + " more since the last line)");
        nextLineNs = nowNs + LOG_INTERVAL_NS;
        unlogged = 0;
    }

    void report(StoreException failure) {
        if (failure.lasting()) {
            failForGood(failure);
        } else {
            report(failure.getMessage());
        }
    }

    synchronized void failForGood(StoreException failure) {
        if (fatal == null) {
            fatal = failure;
            LOG.error("{}: {}. All I/O fails until the image is opened again.", name, failure.getMessage());
        }
    }

    void requireWorking() throws StoreException {
        StoreException failure = fatal;
        if (failure != null) {
            throw failure;
        }
    }
}
