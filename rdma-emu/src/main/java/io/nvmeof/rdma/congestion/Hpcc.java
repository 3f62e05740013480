package io.nvmeof.rdma.congestion;

import java.time.Duration;

/**
 * HPCC (Li et al., SIGCOMM 2019) and its parameters. Switches write their queues and byte counts into each packet, and
 * the sender sizes its window so that the busiest link on its path is just short of full. Only for simulation.
 *
 * @param baseRoundTrip T, the longest round trip of the idle network
 * @param utilization eta, the share of a link that it aims for
 * @param maxStage after this many round trips of additive increase, it scales up to that aim at once
 * @param additiveBitsPerSecond what each round trip adds, which makes the flows' shares converge
 */
public record Hpcc(
        long lineBitsPerSecond,
        Duration baseRoundTrip,
        double utilization,
        int maxStage,
        long additiveBitsPerSecond,
        long minBitsPerSecond)
        implements CongestionControl {
    private static final double USUAL_UTILIZATION = 0.95;
    private static final int USUAL_MAX_STAGE = 5;
    private static final int ADDITIVE_STEPS_IN_LINE_RATE = 2500;
    private static final int MIN_RATES_IN_LINE_RATE = 1000;

    public Hpcc {
        require(baseRoundTrip.isPositive(), "base round trip must be positive");
        require(utilization > 0 && utilization <= 1, "utilization must be above 0 and at most 1");
        require(maxStage >= 0, "maximum stage must not be negative");
        require(additiveBitsPerSecond > 0, "additive increase must be positive");
        require(
                minBitsPerSecond > 0 && minBitsPerSecond <= lineBitsPerSecond,
                "minimum rate must be positive, and not above the line rate");
    }

    /** The settings of its authors' simulator, whose rates are for 100 Gb/s and are scaled here. */
    public static Hpcc of(long lineBitsPerSecond, Duration baseRoundTrip) {
        return new Hpcc(
                lineBitsPerSecond,
                baseRoundTrip,
                USUAL_UTILIZATION,
                USUAL_MAX_STAGE,
                lineBitsPerSecond / ADDITIVE_STEPS_IN_LINE_RATE,
                lineBitsPerSecond / MIN_RATES_IN_LINE_RATE);
    }

    @Override
    public Signal signal() {
        return Signal.TELEMETRY;
    }

    /** It has no use for CNPs itself, but answers the marks of a peer that runs DCQCN. */
    @Override
    public Duration notificationSpacing() {
        return Dcqcn.connectX(Dcqcn.UNKNOWN_LINE_RATE).notificationSpacing();
    }

    @Override
    public RateLimit newLimit(double sendingBitsPerSecond, long nowNs) {
        return new HpccLimit(this);
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new IllegalArgumentException("HPCC's " + rule);
        }
    }
}
