package io.nvmeof.rdma.congestion;

import java.time.Duration;

/**
 * TIMELY (Mittal et al., SIGCOMM 2015) and its parameters. The sender slows down as round trips grow longer, and needs
 * nothing of the switches. Only for simulation.
 *
 * @param lowRoundTrip below this the rate always rises
 * @param highRoundTrip above this it always falls; between the two, it follows the gradient
 * @param minRoundTrip the gradient is the change between two round trips, over this
 * @param gain alpha, the weight of the newest change in the gradient
 * @param decrease beta, the share of the rate that a gradient of 1 takes away
 * @param hyperBitsPerSecond replaces the additive step after five rises in a row
 */
public record Timely(
        long lineBitsPerSecond,
        Duration lowRoundTrip,
        Duration highRoundTrip,
        Duration minRoundTrip,
        double gain,
        double decrease,
        long additiveBitsPerSecond,
        long hyperBitsPerSecond,
        long minBitsPerSecond)
        implements CongestionControl {
    private static final Duration USUAL_MIN = Duration.ofNanos(20_000);
    private static final Duration LOW_ABOVE_MIN = Duration.ofNanos(30_000);
    private static final Duration HIGH_ABOVE_MIN = Duration.ofNanos(480_000);
    private static final double USUAL_GAIN = 0.875;
    private static final double USUAL_DECREASE = 0.8;
    private static final int ADDITIVE_STEPS_IN_LINE_RATE = 1000;
    private static final int HYPER_STEPS_IN_LINE_RATE = 200;
    private static final int MIN_RATES_IN_LINE_RATE = 100;

    public Timely {
        require(minRoundTrip.isPositive() && lowRoundTrip.isPositive(), "round trips must be positive");
        require(lowRoundTrip.compareTo(highRoundTrip) <= 0, "low round trip must not be above its high one");
        require(
                gain > 0 && gain <= 1 && decrease > 0 && decrease <= 1,
                "gain and decrease must be above 0 and at most 1");
        require(additiveBitsPerSecond > 0 && hyperBitsPerSecond > 0, "increase steps must be positive");
        require(
                minBitsPerSecond > 0 && minBitsPerSecond <= lineBitsPerSecond,
                "minimum rate must be positive, and not above the line rate");
    }

    /**
     * The settings that HPCC's simulator gives it: 20, 50 and 500 microseconds. In a network whose idle round trip is
     * longer than the first, all three move up by the difference.
     */
    public static Timely of(long lineBitsPerSecond, Duration baseRoundTrip) {
        Duration min = baseRoundTrip.compareTo(USUAL_MIN) > 0 ? baseRoundTrip : USUAL_MIN;
        return new Timely(
                lineBitsPerSecond,
                min.plus(LOW_ABOVE_MIN),
                min.plus(HIGH_ABOVE_MIN),
                min,
                USUAL_GAIN,
                USUAL_DECREASE,
                lineBitsPerSecond / ADDITIVE_STEPS_IN_LINE_RATE,
                lineBitsPerSecond / HYPER_STEPS_IN_LINE_RATE,
                lineBitsPerSecond / MIN_RATES_IN_LINE_RATE);
    }

    @Override
    public Signal signal() {
        return Signal.ROUND_TRIPS;
    }

    /** It has no use for CNPs itself, but answers the marks of a peer that runs DCQCN. */
    @Override
    public Duration notificationSpacing() {
        return Dcqcn.connectX(Dcqcn.UNKNOWN_LINE_RATE).notificationSpacing();
    }

    @Override
    public RateLimit newLimit(double sendingBitsPerSecond, long nowNs) {
        return new TimelyLimit(this);
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new IllegalArgumentException("TIMELY's " + rule);
        }
    }
}
