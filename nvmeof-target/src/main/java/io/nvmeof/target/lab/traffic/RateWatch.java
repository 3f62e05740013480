package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.congestion.RateLimit;
import io.nvmeof.target.lab.report.Figures;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;

/** Watches a run's rate limits without changing them. A recovery can be too slow to show in the throughput. */
public final class RateWatch {
    /** A sender that uses this much of what it is allowed would send more if it could. */
    private static final double HELD_SHARE = 0.95;

    /** Those in use since the start, so that a run without end keeps none. */
    private final Set<WatchedLimit> limits = new LinkedHashSet<>();

    private boolean notified;
    private boolean watching;

    /** A limit that goes by echoes is always in force, so only the others can be said to recover. */
    public CongestionControl watch(CongestionControl control) {
        if (control.signal() != CongestionControl.Signal.NOTIFICATIONS) {
            return control;
        }
        return new CongestionControl() {
            @Override
            public Duration notificationSpacing() {
                return control.notificationSpacing();
            }

            @Override
            public RateLimit newLimit(double sendingBitsPerSecond, long nowNs) {
                return new WatchedLimit(control.newLimit(sendingBitsPerSecond, nowNs), nowNs);
            }
        };
    }

    public void start() {
        notified = false;
        watching = true;
    }

    /** Whether, since the start, a limit has held a sender back although nothing was congested. */
    public boolean isRecovering() {
        return !notified && limits.stream().anyMatch(limit -> limit.sentBits > HELD_SHARE * limit.allowedBits);
    }

    private final class WatchedLimit implements RateLimit {
        private final RateLimit limit;
        private long askedNs;
        private double sentBits;
        private double allowedBits;

        WatchedLimit(RateLimit limit, long nowNs) {
            this.limit = limit;
            askedNs = nowNs;
        }

        @Override
        public void onNotification(long nowNs) {
            notified = true;
            limit.onNotification(nowNs);
        }

        @Override
        public void onSent(long bytes, long nowNs) {
            if (watching) {
                limits.add(this);
                sentBits += (double) bytes * Byte.SIZE;
            }
            limit.onSent(bytes, nowNs);
        }

        @Override
        public double bitsPerSecond(long nowNs) {
            double rate = limit.bitsPerSecond(nowNs);
            if (watching) {
                allowedBits += rate * (nowNs - askedNs) / Figures.GIGA;
            }
            askedNs = nowNs;
            if (rate == LIFTED) {
                limits.remove(this);
            }
            return rate;
        }
    }
}
