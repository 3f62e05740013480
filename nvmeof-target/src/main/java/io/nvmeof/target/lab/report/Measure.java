package io.nvmeof.target.lab.report;

import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * One figure by which runs are compared.
 *
 * @param unit empty for a count or a ratio
 * @param figure gives {@link #ABSENT} for a run that has none
 * @param failed whether a failure flatters a run's figure, as a dead connection's short queue does
 */
record Measure(
        String name, String unit, Better better, ToDoubleFunction<Results.Run> figure, Predicate<Results.Run> failed) {
    static final double ABSENT = Double.NaN;
    static final String MICROSECONDS = "\u00b5s";

    /** Which way a figure wins. */
    enum Better {
        HIGHER,
        LOWER,
        /** It describes a run, or repeats another figure. */
        NEITHER
    }

    String heading() {
        return unit.isEmpty() ? name : name + ", " + unit;
    }
}
