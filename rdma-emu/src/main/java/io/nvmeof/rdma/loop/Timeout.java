package io.nvmeof.rdma.loop;

import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;

/**
 * A timer for judging that a peer is silent. While a thread stands still, as under SIGSTOP or a debugger, what the peer
 * sent waits unread. So the last stretch of the time counts only if the thread ran at both of its ends.
 */
public final class Timeout implements Timer {
    /** Long enough to read a backlog, and for a peer to repeat what a full socket has dropped. */
    private static final long LAST_STRETCH_NS = TimeUnit.SECONDS.toNanos(2);

    /** A timer that rings later than this shows that its thread stood still. */
    private static final long LATE_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final LongSupplier clockNs;
    private final BiFunction<Long, Runnable, Timer> scheduler;
    private final Runnable action;
    private Timer timer = Timer.NONE;

    /**
     * On a {@link Loop}, use {@link Loop#scheduleTimeout}.
     *
     * @param scheduler runs an action after so many nanoseconds, on the thread that reads the peer's socket
     */
    public Timeout(LongSupplier clockNs, BiFunction<Long, Runnable, Timer> scheduler, Runnable action) {
        this.clockNs = clockNs;
        this.scheduler = scheduler;
        this.action = action;
    }

    /** Call it once, on the scheduler's thread. */
    public Timeout start(long delayNs) {
        if (delayNs <= LAST_STRETCH_NS) {
            startLastStretch(delayNs);
        } else {
            timer = scheduler.apply(delayNs - LAST_STRETCH_NS, () -> startLastStretch(LAST_STRETCH_NS));
        }
        return this;
    }

    @Override
    public void cancel() {
        timer.cancel();
    }

    private void startLastStretch(long stretchNs) {
        long dueNs = clockNs.getAsLong() + stretchNs;
        timer = scheduler.apply(stretchNs, () -> {
            if (clockNs.getAsLong() - dueNs > LATE_NS) {
                startLastStretch(LAST_STRETCH_NS);
            } else {
                action.run();
            }
        });
    }
}
