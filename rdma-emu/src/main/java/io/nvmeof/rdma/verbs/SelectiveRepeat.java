package io.nvmeof.rdma.verbs;

import java.time.Duration;

/**
 * Loss recovery as in IRN (Mittal et al., SIGCOMM 2018). A receiver keeps what comes early and says so, a sender repeats
 * only what is missing, and a fixed window keeps about one round trip in flight. Only for simulation.
 *
 * @param windowBytes the most payload that a queue pair has in flight, READ responses included
 * @param lowTimeout for a queue pair with at most three packets in flight, whose loss no later packet may reveal
 * @param highTimeout otherwise
 */
public record SelectiveRepeat(int windowBytes, Duration lowTimeout, Duration highTimeout) {
    public static final int MAX_WINDOW_BYTES = 1 << 28;

    private static final long USUAL_LOW_NS = 100_000;
    private static final long USUAL_HIGH_NS = 320_000;
    private static final int LEAST_ROUND_TRIPS_LOW = 2;
    private static final int LEAST_ROUND_TRIPS_HIGH = 4;
    private static final double NS_PER_SECOND = 1e9;

    public SelectiveRepeat {
        if (windowBytes <= 0 || windowBytes > MAX_WINDOW_BYTES) {
            throw new IllegalArgumentException("selective repeat's window goes from 1 byte to 256 MiB");
        }
        if (!lowTimeout.isPositive() || lowTimeout.compareTo(highTimeout) > 0) {
            throw new IllegalArgumentException(
                    "selective repeat's low timeout must be positive, and not above its high one");
        }
    }

    /** A window of one idle round trip, and timeouts of 100 and 320 microseconds unless the path needs longer ones. */
    public static SelectiveRepeat of(long lineBitsPerSecond, Duration baseRoundTrip) {
        long baseNs = baseRoundTrip.toNanos();
        return new SelectiveRepeat(
                Math.clamp(Math.round(baseNs / NS_PER_SECOND * lineBitsPerSecond / Byte.SIZE), 1, MAX_WINDOW_BYTES),
                Duration.ofNanos(Math.max(USUAL_LOW_NS, LEAST_ROUND_TRIPS_LOW * baseNs)),
                Duration.ofNanos(Math.max(USUAL_HIGH_NS, LEAST_ROUND_TRIPS_HIGH * baseNs)));
    }
}
