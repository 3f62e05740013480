package io.nvmeof.target.host.perf;

import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/**
 * What a run found. Rates and latencies cover the measurement alone, and errors the whole run.
 *
 * @param latencyNs from the start of the loop's turn that submitted a command to the start of the one that completed it
 * @param errors failed commands and miscompares; the first one stops the run
 * @param firstError in words, or empty
 * @param verifiedReads reads that were compared with what this run had written
 * @param unwrittenReads reads of other data, which is checked for staying the same and for any earlier run's pattern
 */
public record LoadResult(
        long reads,
        long writes,
        long bytes,
        long elapsedNs,
        Histogram latencyNs,
        long errors,
        String firstError,
        long verifiedReads,
        long unwrittenReads) {

    public double iops() {
        return perSecond(reads + writes);
    }

    public double bytesPerSecond() {
        return perSecond(bytes);
    }

    private double perSecond(long count) {
        return elapsedNs == 0 ? 0 : (double) count * TimeUnit.SECONDS.toNanos(1) / elapsedNs;
    }
}
