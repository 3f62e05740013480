package io.nvmeof.target.lab.scenario;

import io.nvmeof.target.lab.report.Figures;
import io.nvmeof.target.lab.report.Results;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.HdrHistogram.Histogram;

/** The flows of one workload, and their figures together. */
final class JobRun {
    private static final int LATENCY_DIGITS = 3;
    private static final int POINTS_PER_NINE = 10;
    private static final int MAX_NINES = 5;
    private static final double MEDIAN = 50;
    private static final double P99 = 99;
    private static final double P999 = 99.9;

    private final Job job;
    private final List<FlowRun> flows;
    private final List<Double> seriesGbps = new ArrayList<>();
    private long sampledCommands;

    JobRun(Job job, List<FlowRun> flows) {
        this.job = job;
        this.flows = flows;
    }

    Job job() {
        return job;
    }

    long completedCommands() {
        return flows.stream().mapToLong(FlowRun::completedCommands).sum();
    }

    List<FlowRun> flows() {
        return flows;
    }

    /** Starts or stops every flow, with no end in time. */
    void setRunning(boolean running, RandomGenerator random) {
        flows.forEach(flow -> flow.setRunning(running, random.nextLong()));
    }

    void sample(long intervalNs) {
        long commands = completedCommands();
        seriesGbps.add((double) (commands - sampledCommands) * job.ioBytes() * Byte.SIZE / intervalNs);
        sampledCommands = commands;
    }

    Results.Load summarize() {
        List<Results.Flow> rates = flows.stream().map(FlowRun::summarize).toList();
        double iops = rates.stream().mapToDouble(Results.Flow::iops).sum();
        double squares =
                rates.stream().mapToDouble(flow -> flow.iops() * flow.iops()).sum();
        Histogram latencyNs = new Histogram(LATENCY_DIGITS);
        flows.forEach(flow -> flow.result().ifPresent(result -> latencyNs.add(result.latencyNs())));
        return new Results.Load(
                job.name(),
                iops,
                iops * job.ioBytes(),
                squares == 0 ? 0 : iops * iops / (rates.size() * squares),
                latencyOf(latencyNs),
                flows.stream().mapToLong(FlowRun::errors).sum(),
                flows.stream()
                        .filter(flow -> flow.errors() > 0)
                        .map(FlowRun::firstError)
                        .findFirst()
                        .orElse(""),
                rates,
                seriesGbps);
    }

    private static Results.Latency latencyOf(Histogram latencyNs) {
        List<Results.Point> curve = new ArrayList<>();
        for (int step = 0; step <= MAX_NINES * POINTS_PER_NINE; step++) {
            double slowerShare = StrictMath.pow(10, (double) -step / POINTS_PER_NINE);
            if (slowerShare * latencyNs.getTotalCount() >= 1) {
                double percentile = Figures.PERCENT * (1 - slowerShare);
                curve.add(
                        new Results.Point(percentile, latencyNs.getValueAtPercentile(percentile) / Figures.NS_PER_US));
            }
        }
        return new Results.Latency(
                latencyNs.getTotalCount(),
                latencyNs.getMean() / Figures.NS_PER_US,
                latencyNs.getValueAtPercentile(MEDIAN) / Figures.NS_PER_US,
                latencyNs.getValueAtPercentile(P99) / Figures.NS_PER_US,
                latencyNs.getValueAtPercentile(P999) / Figures.NS_PER_US,
                latencyNs.getMaxValue() / Figures.NS_PER_US,
                curve);
    }
}
