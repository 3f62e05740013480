package io.nvmeof.target.server.queue;

import io.nvmeof.rdma.loop.Loop;
import java.time.Duration;
import java.util.Collection;

/** Takes buffers back from hosts that move no data, as soon as a host that holds next to none has to wait for them. */
final class StalledQueues {
    private static final Duration STALL = Duration.ofSeconds(2);
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(250);

    private final Loop loop;
    private final BufferAccounts buffers;
    private final Collection<CommandQueue> queues;

    private boolean watching;

    StalledQueues(Loop loop, BufferAccounts buffers, Collection<CommandQueue> queues) {
        this.loop = loop;
        this.buffers = buffers;
        this.queues = queues;
    }

    /** Checks now and then, for as long as requests wait for buffers. */
    void watch() {
        if (!watching && buffers.hasWaiters()) {
            watching = true;
            loop.scheduleTimeout(CHECK_INTERVAL.toNanos(), this::check);
        }
    }

    private void check() {
        if (buffers.isAnyStarved()) {
            long sinceNs = loop.nowNs() - STALL.toNanos();
            Closure closure = Closure.fault("it moved no data for " + STALL.toSeconds()
                    + " s while other commands waited for buffers; a larger buffer-memory leaves room for both");
            queues.stream()
                    .filter(queue -> queue.transport().isStalledSince(sinceNs))
                    .filter(queue -> queue.account().holdsBuffers())
                    .toList()
                    .forEach(queue -> queue.close(closure));
        }
        watching = false;
        watch();
    }
}
