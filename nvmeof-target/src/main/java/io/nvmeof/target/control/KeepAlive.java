package io.nvmeof.target.control;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.core.Closure;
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

    private final Loop loop;
    private final LongSupplier lastCommandNs;
    private final Consumer<Closure> onExpiry;
    private final boolean discovery;
    private long timeoutMs;
    private Timer timer = Timer.NONE;
    private boolean stopped;

    KeepAlive(Loop loop, LongSupplier lastCommandNs, Consumer<Closure> onExpiry, boolean discovery) {
        this.loop = loop;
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
            timer = loop.schedule(TimeUnit.MILLISECONDS.toNanos(timeoutMs), this::check);
        }
    }

    void stop() {
        stopped = true;
        timer.cancel();
    }

    private void check() {
        long leftNs = lastCommandNs.getAsLong() + TimeUnit.MILLISECONDS.toNanos(timeoutMs) - loop.nowNs();
        if (leftNs > 0) {
            timer = loop.schedule(leftNs, this::check);
        } else {
            onExpiry.accept(Closure.fault("it sent no keep-alive for " + timeoutMs + " ms"));
        }
    }
}
