package io.nvmeof.target.lab.report;

import java.util.List;
import java.util.stream.IntStream;

/** One direction of a chart: what it covers, and where its labels are. */
record Axis(String title, double low, double high, boolean logarithmic, List<Tick> ticks) {
    private static final int MAX_STEPS = 6;
    private static final int CHARACTERS_ACROSS = 42;
    private static final int DECADE = 10;
    private static final List<Integer> ROUND_FACTORS = List.of(1, 2, 5, DECADE);

    /** Keeps a value that is round but for a rounding error from adding a step. */
    private static final double SLACK = 1e-9;

    record Tick(double value, String label) {}

    /** From zero to the next round number. */
    static Axis linear(String title, double largest) {
        double top = largest > 0 ? largest : 1;
        double step = roundStep(top);
        return upTo(title, step * Math.ceil(top / step - SLACK), step);
    }

    /** From zero to exactly this end. */
    static Axis exact(String title, double end) {
        return upTo(title, end, roundStep(end));
    }

    /** Evenly spaced labels, from 0 on. Only as many are shown as fit across a chart. */
    static Axis steps(String title, List<String> labels) {
        List<String> shown = labels.stream()
                .map(label -> Figures.abbreviate(label, CHARACTERS_ACROSS / 2 - 1))
                .toList();
        int longest = shown.stream().mapToInt(String::length).max().orElseThrow();
        int stride = Math.ceilDiv(shown.size() * (longest + 1), CHARACTERS_ACROSS);
        List<Tick> ticks = IntStream.iterate(0, step -> step < shown.size(), step -> step + stride)
                .mapToObj(step -> new Tick(step, shown.get(step)))
                .toList();
        return new Axis(title, -0.5, shown.size() - 0.5, false, ticks);
    }

    /** Whole decades. */
    static Axis logarithmic(String title, double smallest, double largest) {
        int first = (int) Math.floor(Math.log10(smallest));
        int last = Math.max(first + 1, (int) Math.ceil(Math.log10(largest)));
        List<Tick> ticks = IntStream.rangeClosed(first, last)
                .mapToObj(exponent -> tickAt(Math.pow(DECADE, exponent)))
                .toList();
        return new Axis(title, ticks.getFirst().value(), ticks.getLast().value(), true, ticks);
    }

    /** Where a value lies, from 0 to 1. */
    double share(double value) {
        double share = logarithmic ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
        return Math.clamp(share, 0, 1);
    }

    private static Axis upTo(String title, double end, double step) {
        List<Tick> ticks = IntStream.rangeClosed(0, (int) (end / step + SLACK))
                .mapToObj(index -> tickAt(index * step))
                .toList();
        return new Axis(title, 0, end, false, ticks);
    }

    private static double roundStep(double range) {
        double magnitude = Math.pow(DECADE, Math.floor(Math.log10(range / MAX_STEPS)));
        return ROUND_FACTORS.stream()
                .mapToDouble(factor -> factor * magnitude)
                .filter(step -> step * MAX_STEPS >= range)
                .findFirst()
                .orElse(range);
    }

    private static Tick tickAt(double value) {
        return new Tick(value, Figures.number(value));
    }
}
