package io.nvmeof.target.lab.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * What results.json holds, field for field. Unless a name says otherwise, a figure leaves out the warm-up.
 *
 * @param seed that of the first run
 * @param sweep the values of each swept key but the seed
 * @param variants a run for each variant, point and seed, of which the seed changes fastest
 */
public record Results(
        int version,
        String title,
        String description,
        long seed,
        Settings settings,
        Map<String, List<String>> sweep,
        List<Run> variants) {
    public static final int VERSION = 1;

    /** The swept keys that have more than one value. */
    List<String> varyingKeys() {
        return sweep.entrySet().stream()
                .filter(entry -> entry.getValue().size() > 1)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** What the scenario says, by dotted key: for all runs, and for each variant. */
    public record Settings(Map<String, String> shared, Map<String, Map<String, String>> variants) {}

    /**
     * One run of a variant.
     *
     * @param point the value of each swept key
     * @param unsettled the signs that it had not settled when it was measured
     */
    public record Run(
            String name,
            Map<String, String> point,
            long seed,
            List<String> problems,
            List<String> unsettled,
            long warmUpNs,
            long durationNs,
            long packetHops,
            List<Load> workloads,
            Totals totals,
            Totals totalsWithWarmUp,
            List<Direction> links,
            Series series) {
        @JsonProperty
        public boolean settled() {
            return unsettled.isEmpty();
        }
    }

    /**
     * One workload, with all of its flows together.
     *
     * @param fairness Jain's index of the flows' throughputs
     * @param errors failed commands and failed connections
     * @param seriesGbps the throughput in each interval of the run's {@link Series}
     * @param verbs only of a workload that is not storage, whose commands are its rounds or flows
     */
    public record Load(
            String name,
            double iops,
            double bytesPerSecond,
            double fairness,
            Latency latencyUs,
            long errors,
            String firstError,
            List<Flow> flows,
            List<Double> seriesGbps,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Verbs verbs) {
        public double gbps() {
            return bytesPerSecond * Byte.SIZE / Figures.GIGA;
        }

        List<Slowdown> slowdowns() {
            return verbs == null ? List.of() : verbs.slowdowns();
        }
    }

    /**
     * What only traffic between hosts has.
     *
     * @param busGbps of a collective: what each host sends in a round, over a round's mean time
     * @param slowdowns of flows, for each class of sizes that had any
     */
    public record Verbs(String pattern, double busGbps, List<Slowdown> slowdowns) {}

    /**
     * How many times longer the flows of some sizes took than each would have alone.
     *
     * @param upToBytes null for the largest flows
     */
    public record Slowdown(
            long aboveBytes, @Nullable Long upToBytes, long flows, double mean, double p50, double p95, double p99) {
        String sizes() {
            return upToBytes == null ? "over " + Figures.size(aboveBytes) : "to " + Figures.size(upToBytes);
        }
    }

    public record Flow(String host, String target, double iops, double bytesPerSecond, List<Double> seriesGbps) {}

    /** The curve goes as far into the tail as the count of commands supports. */
    public record Latency(
            long commands, double mean, double p50, double p99, double p999, double max, List<Point> curve) {
        private static final int POINTS_PER_NINE = 10;
        private static final int MAX_NINES = 5;
        private static final double MEDIAN = 50;
        private static final double P99 = 99;
        private static final double P999 = 99.9;

        public static Latency of(Histogram latencyNs) {
            List<Point> curve = new ArrayList<>();
            for (int step = 0; step <= MAX_NINES * POINTS_PER_NINE; step++) {
                double slowerShare = StrictMath.pow(10, (double) -step / POINTS_PER_NINE);
                if (slowerShare * latencyNs.getTotalCount() >= 1) {
                    double percentile = Figures.PERCENT * (1 - slowerShare);
                    curve.add(new Point(percentile, latencyNs.getValueAtPercentile(percentile) / Figures.NS_PER_US));
                }
            }
            return new Latency(
                    latencyNs.getTotalCount(),
                    latencyNs.getMean() / Figures.NS_PER_US,
                    latencyNs.getValueAtPercentile(MEDIAN) / Figures.NS_PER_US,
                    latencyNs.getValueAtPercentile(P99) / Figures.NS_PER_US,
                    latencyNs.getValueAtPercentile(P999) / Figures.NS_PER_US,
                    latencyNs.getMaxValue() / Figures.NS_PER_US,
                    curve);
        }
    }

    public record Point(double percentile, double latencyUs) {}

    /**
     * All ports and adapters together.
     *
     * @param pauseFrames the pauses and the resumes together
     * @param pausedNs summed over the ports
     */
    public record Totals(
            long drops,
            Map<String, Long> dropsByCause,
            long marks,
            long pauseFrames,
            long pauses,
            long resumes,
            long pausedNs,
            long cnps,
            long retransmittedPackets,
            long timeouts) {}

    /**
     * One direction of one link.
     *
     * @param utilization counts every byte on the wire, and goes from 0 to 1
     * @param meanQueueBytes like the percentiles, of what each packet left waiting behind it
     * @param pauses sent in this direction, like the resumes, so they hold back the other one
     */
    public record Direction(
            String from,
            String to,
            double utilization,
            double meanQueueBytes,
            long p50QueueBytes,
            long p99QueueBytes,
            long peakQueueBytes,
            long pauses,
            long resumes,
            long pausedNs,
            long marks,
            long drops) {}

    /**
     * The whole run, warm-up included, in equal intervals.
     *
     * @param peakQueueBytes of the port whose queue was deepest
     * @param pausedNs summed over the ports
     */
    public record Series(
            double intervalNs, List<Long> peakQueueBytes, List<Long> pausedNs, List<Long> marks, List<Long> drops) {}
}
