package io.nvmeof.rdma.congestion;

/** TIMELY's sender. It takes one sample in each round trip. */
final class TimelyLimit implements RateLimit {
    private static final int RISES_BEFORE_HYPER = 5;
    private static final long NONE = -1;

    private final Timely settings;
    private double rate;
    private long sampledNs = Long.MIN_VALUE;
    private long lastRoundTripNs = NONE;
    private double changeNs;
    private int rises;

    TimelyLimit(Timely settings) {
        this.settings = settings;
        rate = (double) settings.lineBitsPerSecond();
    }

    @Override
    public void onEcho(Probe probe, long nowNs) {
        if (probe.sentNs() < sampledNs) {
            return;
        }
        long roundTripNs = nowNs - probe.sentNs();
        if (lastRoundTripNs != NONE) {
            changeNs += settings.gain() * (roundTripNs - lastRoundTripNs - changeNs);
            react(roundTripNs);
        }
        sampledNs = nowNs;
        lastRoundTripNs = roundTripNs;
    }

    private void react(long roundTripNs) {
        long highNs = settings.highRoundTrip().toNanos();
        if (roundTripNs > highNs) {
            fall(1 - (double) highNs / roundTripNs);
        } else if (roundTripNs >= settings.lowRoundTrip().toNanos() && changeNs > 0) {
            fall(changeNs / settings.minRoundTrip().toNanos());
        } else {
            long step = rises < RISES_BEFORE_HYPER ? settings.additiveBitsPerSecond() : settings.hyperBitsPerSecond();
            rate = Math.min(rate + step, (double) settings.lineBitsPerSecond());
            rises = Math.min(rises + 1, RISES_BEFORE_HYPER);
        }
    }

    private void fall(double severity) {
        rate = Math.max(rate * (1 - settings.decrease() * severity), (double) settings.minBitsPerSecond());
        rises = 0;
    }

    @Override
    public void onNotification(long nowNs) {}

    @Override
    public void onSent(long bytes, long nowNs) {}

    @Override
    public double bitsPerSecond(long nowNs) {
        return rate;
    }
}
