package io.nvmeof.target.lab.traffic;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.lab.report.Results;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.HdrHistogram.Histogram;

/** How many times longer flows took than they would have alone, by their size. */
final class Slowdowns {
    /** Histograms hold whole numbers. */
    private static final double SCALE = 1000;

    private static final double MEDIAN = 50;
    private static final double P95 = 95;
    private static final double P99 = 99;

    /** Each class's largest size. */
    private static final NavigableSet<Long> BOUNDS =
            new TreeSet<>(List.of(0L, 10L << 10, 100L << 10, 1L << 20, 10L << 20, Long.MAX_VALUE));

    /** By the size that a class starts above. */
    private final Map<Long, Histogram> classes = new TreeMap<>();

    void record(long sizeBytes, double slowdown) {
        classes.computeIfAbsent(
                        requireNonNull(BOUNDS.lower(sizeBytes)), _ -> new Histogram(TrafficRun.HISTOGRAM_DIGITS))
                .recordValue(Math.round(slowdown * SCALE));
    }

    List<Results.Slowdown> summarize() {
        List<Results.Slowdown> summary = new ArrayList<>();
        classes.forEach((aboveBytes, flows) -> {
            long bound = requireNonNull(BOUNDS.higher(aboveBytes));
            summary.add(new Results.Slowdown(
                    aboveBytes,
                    bound == Long.MAX_VALUE ? null : bound,
                    flows.getTotalCount(),
                    flows.getMean() / SCALE,
                    flows.getValueAtPercentile(MEDIAN) / SCALE,
                    flows.getValueAtPercentile(P95) / SCALE,
                    flows.getValueAtPercentile(P99) / SCALE));
        });
        return summary;
    }
}
