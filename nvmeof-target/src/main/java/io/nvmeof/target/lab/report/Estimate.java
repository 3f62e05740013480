package io.nvmeof.target.lab.report;

import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;

/**
 * A figure's mean over the seeds.
 *
 * @param margin half the width of its 95 % confidence interval, and 0 with one seed
 */
record Estimate(double mean, double margin) {
    /** Student's t at 97.5 %, for 1 degree of freedom and on. */
    private static final List<Double> T_QUANTILES =
            List.of(12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23);

    private static final double NORMAL_QUANTILE = 1.96;

    /** Beyond the table, t exceeds the normal quantile by about this much over the degrees of freedom. */
    private static final double T_EXCESS = 2.6;

    /** Leaves out the absent values. */
    static Estimate of(DoubleStream all) {
        double[] values = all.filter(value -> !Double.isNaN(value)).toArray();
        double mean = Arrays.stream(values).average().orElse(Measure.ABSENT);
        if (Arrays.stream(values).distinct().count() < 2) {
            return new Estimate(mean, 0);
        }
        int freedom = values.length - 1;
        double variance = Arrays.stream(values)
                        .map(value -> (value - mean) * (value - mean))
                        .sum()
                / freedom;
        double quantile =
                freedom <= T_QUANTILES.size() ? T_QUANTILES.get(freedom - 1) : NORMAL_QUANTILE + T_EXCESS / freedom;
        return new Estimate(mean, quantile * Math.sqrt(variance / values.length));
    }

    boolean isAbsent() {
        return Double.isNaN(mean);
    }

    String format() {
        if (isAbsent()) {
            return "-";
        }
        return Figures.number(mean) + (margin > 0 ? " \u00b1" + Figures.rough(margin) : "");
    }
}
