package io.nvmeof.target.lab.report;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Who won on one measure.
 *
 * @param winners the best, and then any that it does not clearly beat
 * @param words who they are, and by how much the best beats the next that is not among them
 */
record Win(List<Case> winners, String words) {
    /** The model is no closer than this to its references. */
    private static final double LEAST_GAP = 0.01;

    private static final int MAX_NAMES = 2;

    private record Entry(Case of, Estimate figure) {}

    /** Empty if the measure has no better side, or nobody is clearly worse than the best. */
    static Optional<Win> of(Measure measure, List<Case> cases) {
        if (measure.better() == Measure.Better.NEITHER) {
            return Optional.empty();
        }
        Comparator<Entry> rising =
                Comparator.comparingDouble(entry -> entry.figure().mean());
        List<Entry> ranked = cases.stream()
                .filter(one -> !one.failed(measure))
                .map(one -> new Entry(one, one.estimate(measure)))
                .filter(entry -> !entry.figure().isAbsent())
                .sorted(measure.better() == Measure.Better.LOWER ? rising : rising.reversed())
                .toList();
        List<Case> winners = ranked.stream()
                .takeWhile(entry -> !differ(entry.figure(), ranked.getFirst().figure()))
                .map(Entry::of)
                .toList();
        if (winners.size() == ranked.size()) {
            boolean byDefault = !winners.isEmpty() && cases.stream().anyMatch(one -> one.failed(measure));
            return byDefault
                    ? Optional.of(new Win(winners, names(winners) + ": the others had failures"))
                    : Optional.empty();
        }
        String lead = lead(ranked.getFirst().figure().mean(), ranked.get(winners.size()));
        return Optional.of(new Win(winners, names(winners) + ": " + lead));
    }

    private static boolean differ(Estimate one, Estimate other) {
        double gap = Math.abs(one.mean() - other.mean());
        return gap > LEAST_GAP * Math.max(one.mean(), other.mean()) && gap > Math.hypot(one.margin(), other.margin());
    }

    private static String names(List<Case> winners) {
        String first = name(winners.getFirst());
        if (winners.size() > MAX_NAMES) {
            return first + " and " + (winners.size() - 1) + " more tie";
        }
        return winners.size() == 1 ? first : first + " and " + name(winners.getLast()) + " tie";
    }

    private static String name(Case one) {
        return one.label() + (one.settled() ? "" : " (" + Comparison.NOT_SETTLED + ")");
    }

    private static String lead(double best, Entry next) {
        double other = next.figure().mean();
        if (best == 0 || other == 0) {
            return Figures.number(best) + " against " + Figures.number(other) + " for " + name(next.of());
        }
        double ratio = Math.max(best, other) / Math.min(best, other);
        String amount = ratio >= 2
                ? Figures.rough(ratio) + " times"
                : Figures.rough(Figures.PERCENT * Math.abs(best - other) / other) + "%";
        return amount + (best > other ? " higher" : " lower") + " than " + name(next.of());
    }
}
