package io.nvmeof.rdma.congestion;

/** DCQCN's reaction point. Each call first catches up with the timers that would have fired since the last. */
final class DcqcnLimit implements RateLimit {
    /** Halving a gap never closes it, so this share of the ceiling counts as all of it. */
    private static final double RECOVERED = 0.999;

    private final Dcqcn settings;
    private final double ceiling;
    private final long alphaPeriodNs;
    private final long reducePeriodNs;
    private final long increasePeriodNs;
    private double rate;
    private double target;
    private double alpha = 1;
    private long lastNotificationNs;
    private long earliestCutNs;
    private boolean cutIsDue;
    private long nextIncreaseNs;
    private long countedBytes;
    private long timerRounds;
    private long byteRounds;

    DcqcnLimit(Dcqcn settings, double startBitsPerSecond, double ceilingBitsPerSecond, long nowNs) {
        this.settings = settings;
        ceiling = ceilingBitsPerSecond;
        alphaPeriodNs = settings.alphaPeriod().toNanos();
        reducePeriodNs = settings.reducePeriod().toNanos();
        increasePeriodNs = settings.increasePeriod().toNanos();
        rate = startBitsPerSecond;
        target = startBitsPerSecond;
        lastNotificationNs = nowNs;
        earliestCutNs = nowNs;
        nextIncreaseNs = nowNs + increasePeriodNs;
    }

    @Override
    public void onNotification(long nowNs) {
        catchUp(nowNs);
        double keep = 1 - settings.gain();
        long quietPeriods = (nowNs - lastNotificationNs) / alphaPeriodNs;
        lastNotificationNs = nowNs;
        // StrictMath, so that a simulation gives the same result on every machine.
        alpha *= StrictMath.pow(keep, (double) quietPeriods);
        if (nowNs >= earliestCutNs) {
            cut(nowNs);
        } else {
            cutIsDue = true;
        }
        alpha = keep * alpha + settings.gain();
    }

    @Override
    public void onSent(long bytes, long nowNs) {
        catchUp(nowNs);
        countedBytes += bytes;
        while (countedBytes >= settings.increaseBytes()) {
            countedBytes -= settings.increaseBytes();
            byteRounds++;
            increase();
        }
    }

    @Override
    public double bitsPerSecond(long nowNs) {
        catchUp(nowNs);
        return hasRecovered() ? LIFTED : rate;
    }

    private void catchUp(long nowNs) {
        if (cutIsDue && nowNs >= earliestCutNs) {
            cut(earliestCutNs);
        }
        while (nextIncreaseNs <= nowNs && !hasRecovered()) {
            nextIncreaseNs += increasePeriodNs;
            timerRounds++;
            increase();
        }
    }

    private boolean hasRecovered() {
        return hasRisen() && rate >= RECOVERED * ceiling;
    }

    private boolean hasRisen() {
        return timerRounds + byteRounds > 0;
    }

    private void cut(long atNs) {
        if (settings.variant() == Dcqcn.Variant.PAPER || hasRisen()) {
            target = rate;
        }
        rate = Math.max(rate * (1 - alpha / 2), (double) settings.minBitsPerSecond());
        cutIsDue = false;
        earliestCutNs = atNs + reducePeriodNs;
        nextIncreaseNs = atNs + increasePeriodNs;
        countedBytes = 0;
        timerRounds = 0;
        byteRounds = 0;
    }

    private void increase() {
        target = Math.min(target + step(), ceiling);
        rate = (rate + target) / 2;
    }

    private long step() {
        long rounds = Math.max(timerRounds, byteRounds);
        if (rounds <= settings.fastRecoveryRounds()) {
            return 0;
        }
        long calmRounds = settings.variant() == Dcqcn.Variant.PAPER ? Math.min(timerRounds, byteRounds) : rounds - 1;
        return calmRounds > settings.fastRecoveryRounds()
                ? settings.hyperBitsPerSecond()
                : settings.additiveBitsPerSecond();
    }
}
