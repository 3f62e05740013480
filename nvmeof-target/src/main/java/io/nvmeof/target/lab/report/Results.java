package io.nvmeof.target.lab.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;

/** What results.json holds, field for field. Unless a name says otherwise, a figure leaves out the warm-up. */
public record Results(int version, String title, String description, long seed, List<Run> variants) {
    public static final int VERSION = 1;

    /**
     * One variant.
     *
     * @param unsettled the signs that it had not settled when it was measured
     */
    public record Run(
            String name,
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
            List<Double> seriesGbps) {
        public double gbps() {
            return bytesPerSecond * Byte.SIZE / Figures.GIGA;
        }
    }

    public record Flow(String host, String target, double iops, double bytesPerSecond) {}

    /** The curve goes as far into the tail as the count of commands supports. */
    public record Latency(
            long commands, double mean, double p50, double p99, double p999, double max, List<Point> curve) {}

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
