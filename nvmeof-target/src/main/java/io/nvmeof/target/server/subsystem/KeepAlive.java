package io.nvmeof.target.server.subsystem;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timeout;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.server.queue.Closure;
import io.nvmeof.target.spec.IdentifyController;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Ends a controller whose host has fallen silent. Any command counts as a sign of life, and costs nothing here. */
public final class KeepAlive {
    /** What timeouts are rounded up to. */
    public static final int GRANULARITY_MS = IdentifyController.KAS_UNIT_MS;

    /** For a discovery controller whose host asked for no timeout, since such a host is only passing by. */
    private static final long DISCOVERY_TIMEOUT_MS = TimeUnit.MINUTES.toMillis(2);

    private static final long LONGEST_TIMEOUT_MS = 0xFFFF_FFFFL / GRANULARITY_MS * GRANULARITY_MS;

    private final Loop controlLoop;
    private final Loop reactor;
    private final LongSupplier lastCommandNs;
    private final Consumer<Closure> onExpiry;
    private final boolean discovery;
    private long timeoutMs;
    private Timer timer = Timer.NONE;
    private boolean stopped;

    /** The time runs on the admin queue's reactor, since a host is not silent while nobody reads its socket. */
    KeepAlive(
            Loop controlLoop, Loop reactor, LongSupplier lastCommandNs, Consumer<Closure> onExpiry, boolean discovery) {
        this.controlLoop = controlLoop;
        this.reactor = reactor;
        this.lastCommandNs = lastCommandNs;
        this.onExpiry = onExpiry;
        this.discovery = discovery;
    }

    /** Zero if there is none. */
    public long timeoutMs() {
        return timeoutMs;
    }

    public void setTimeoutMs(long askedMs) {
        timer.cancel();
        long roundedMs = Math.min(Math.ceilDiv(askedMs, GRANULARITY_MS) * GRANULARITY_MS, LONGEST_TIMEOUT_MS);
        timeoutMs = askedMs == 0 && discovery ? DISCOVERY_TIMEOUT_MS : roundedMs;
        if (timeoutMs > 0 && !stopped) {
            checkAfter(TimeUnit.MILLISECONDS.toNanos(timeoutMs));
        }
    }

    void stop() {
        stopped = true;
        timer.cancel();
    }

    private void checkAfter(long delayNs) {
        Timeout timeout = new Timeout(reactor::preciseNowNs, reactor::schedule, () -> {
            long readUntilNs = reactor.nowNs();
            controlLoop.execute(() -> check(readUntilNs));
        });
        reactor.execute(() -> timeout.start(delayNs));
        timer = () -> reactor.execute(timeout::cancel);
    }

    private void check(long readUntilNs) {
        // A timer may ring while its cancellation is on the way.
        if (stopped || timeoutMs == 0) {
            return;
        }
        timer.cancel();
        long leftNs = lastCommandNs.getAsLong() + TimeUnit.MILLISECONDS.toNanos(timeoutMs) - readUntilNs;
        if (leftNs > 0) {
            checkAfter(leftNs);
        } else {
            onExpiry.accept(Closure.fault("it sent no keep-alive for " + timeoutMs + " ms"));
        }
    }
}
