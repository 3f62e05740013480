package io.nvmeof.target.core;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * How long one reactor's I/O commands take, and how its commands fail. Only that reactor counts; any thread may read.
 * Times come from the loop's clock, so a command that is answered in the turn it arrived in has taken none.
 */
public final class CommandMeter {
    public static final int LATENCY_BUCKETS = 24;

    /** Every status code of every type. */
    public static final int STATUS_COUNT = 1 << 11;

    private static final int FIRST_BUCKET_SHIFT = 12;

    private final AtomicLongArray latencies = new AtomicLongArray(LATENCY_BUCKETS);
    private final AtomicLongArray failures = new AtomicLongArray(STATUS_COUNT);
    private final AtomicLong totalNs = new AtomicLong();

    CommandMeter() {}

    /** The times in a bucket are below this. Each is twice the one before, and the last bucket has no bound. */
    public static long bucketBoundNs(int bucket) {
        return 1L << (FIRST_BUCKET_SHIFT + bucket);
    }

    public long commandsIn(int bucket) {
        return latencies.getOpaque(bucket);
    }

    public long totalLatencyNs() {
        return totalNs.getOpaque();
    }

    /** The commands, admin and I/O, that failed with this status code and type. */
    public long failuresWith(int status) {
        return failures.getOpaque(status);
    }

    void countLatency(long elapsedNs) {
        int bucket =
                Math.min(Long.SIZE - Long.numberOfLeadingZeros(elapsedNs >>> FIRST_BUCKET_SHIFT), LATENCY_BUCKETS - 1);
        latencies.setOpaque(bucket, latencies.getPlain(bucket) + 1);
        totalNs.setOpaque(totalNs.getPlain() + elapsedNs);
    }

    void countFailure(int status) {
        int index = status & (STATUS_COUNT - 1);
        failures.setOpaque(index, failures.getPlain(index) + 1);
    }
}
