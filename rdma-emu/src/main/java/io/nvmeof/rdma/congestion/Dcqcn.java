package io.nvmeof.rdma.congestion;

import java.time.Duration;

/**
 * DCQCN (Zhu et al., SIGCOMM 2015) and its parameters. A CNP cuts the rate by up to half, according to alpha, an
 * estimate of how common CNPs are. Each increase round then closes half the gap to a target rate, which itself rises.
 *
 * @param lineBitsPerSecond the rate before the first cut, or {@link #UNKNOWN_LINE_RATE}
 * @param gain g, the weight of each period in alpha
 * @param alphaPeriod alpha decays once for each of these without a CNP
 * @param reducePeriod the least time between two cuts
 * @param increasePeriod an increase round comes after each of these without a cut
 * @param increaseBytes the byte counter: an increase round also comes after this much is sent without a cut
 * @param fastRecoveryRounds how many rounds after a cut leave the target alone
 * @param additiveBitsPerSecond what later rounds add to the target
 * @param hyperBitsPerSecond what rounds add once the calm has lasted
 * @param minBitsPerSecond no cut goes below this
 * @param notificationSpacing the least time between two CNPs from one queue pair
 */
public record Dcqcn(
        Variant variant,
        long lineBitsPerSecond,
        double gain,
        Duration alphaPeriod,
        Duration reducePeriod,
        Duration increasePeriod,
        long increaseBytes,
        int fastRecoveryRounds,
        long additiveBitsPerSecond,
        long hyperBitsPerSecond,
        long minBitsPerSecond,
        Duration notificationSpacing)
        implements CongestionControl {

    /** A queue pair then starts from the rate that it had when the CNP came, and is free again at twice that. */
    public static final long UNKNOWN_LINE_RATE = 0;

    private static final long MEGABIT = 1_000_000;

    /** The two published forms of the algorithm. */
    public enum Variant {
        /** Every cut lowers the target. Hyper increase needs both timer and byte counter past fast recovery. */
        PAPER,
        /** Cuts in a row keep the first one's target. Hyper increase follows a single additive round. */
        CONNECT_X
    }

    public Dcqcn {
        require(gain > 0 && gain <= 1, "gain must be above 0 and at most 1");
        require(alphaPeriod.isPositive() && increasePeriod.isPositive(), "alpha and increase periods must be positive");
        require(!reducePeriod.isNegative(), "reduce period must not be negative");
        require(!notificationSpacing.isNegative(), "CNP spacing must not be negative");
        require(increaseBytes > 0, "byte counter must be positive");
        require(fastRecoveryRounds >= 0, "fast recovery rounds must not be negative");
        require(additiveBitsPerSecond > 0 && hyperBitsPerSecond > 0, "increase steps must be positive");
        require(minBitsPerSecond > 0, "minimum rate must be positive");
        require(
                lineBitsPerSecond == UNKNOWN_LINE_RATE || lineBitsPerSecond >= minBitsPerSecond,
                "line rate must not be below its minimum rate");
    }

    /** The settings that the paper chose for 40 Gb/s. */
    public static Dcqcn paper(long lineBitsPerSecond) {
        Duration timer = Duration.ofNanos(55_000);
        return new Dcqcn(
                Variant.PAPER,
                lineBitsPerSecond,
                1.0 / 256,
                timer,
                Duration.ZERO,
                timer,
                10_000_000,
                5,
                40 * MEGABIT,
                400 * MEGABIT,
                MEGABIT,
                Duration.ofNanos(50_000));
    }

    /** The published defaults of NVIDIA's ConnectX adapters. */
    public static Dcqcn connectX(long lineBitsPerSecond) {
        return new Dcqcn(
                Variant.CONNECT_X,
                lineBitsPerSecond,
                5.0 / 1024,
                Duration.ofNanos(1_000),
                Duration.ofNanos(4_000),
                Duration.ofNanos(300_000),
                32_767 * 64,
                1,
                5 * MEGABIT,
                50 * MEGABIT,
                MEGABIT,
                Duration.ofNanos(4_000));
    }

    @Override
    public RateLimit newLimit(double sendingBitsPerSecond, long nowNs) {
        if (lineBitsPerSecond != UNKNOWN_LINE_RATE) {
            double line = (double) lineBitsPerSecond;
            return new DcqcnLimit(this, line, line, nowNs);
        }
        double start = Math.max(sendingBitsPerSecond, (double) minBitsPerSecond);
        return new DcqcnLimit(this, start, 2 * start, nowNs);
    }

    private static void require(boolean condition, String rule) {
        if (!condition) {
            throw new IllegalArgumentException("DCQCN's " + rule);
        }
    }
}
