package io.nvmeof.target.lab.report;

import io.nvmeof.target.spec.Printable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The main figures as a table, with a column for each variant. */
final class Comparison {
    /** A figure that a variant does not have. */
    static final double ABSENT = Double.NaN;

    /** Heads the column of a variant whose figures may mislead. */
    static final String NOT_SETTLED = "not settled";

    private static final String MICROSECONDS = "\u00b5s";
    private static final String COLUMN_GAP = "  ";

    record Row(String heading, List<Double> values) {}

    record Section(String heading, List<Row> rows) {}

    private final Results results;

    Comparison(Results results) {
        this.results = results;
    }

    static String format(double value) {
        return Double.isNaN(value) ? "-" : Figures.number(value);
    }

    /** Of all variants, in the order in which they first appear. */
    List<String> workloadNames() {
        return results.variants().stream()
                .flatMap(run -> run.workloads().stream())
                .map(Results.Load::name)
                .distinct()
                .toList();
    }

    static Optional<Results.Load> workloadOf(Results.Run run, String name) {
        return run.workloads().stream().filter(load -> load.name().equals(name)).findFirst();
    }

    List<Section> sections() {
        return Stream.concat(workloadNames().stream().map(this::workloadSection), Stream.of(fabricSection()))
                .toList();
    }

    /** What was known to be wrong, what had not settled, and what failed. */
    List<String> notes() {
        List<String> notes = new ArrayList<>();
        for (Results.Run run : results.variants()) {
            run.problems().forEach(problem -> notes.add(run.name() + ": " + problem));
            if (!run.settled()) {
                notes.add(run.name() + " has not settled: " + String.join(", and ", run.unsettled())
                        + ". Lengthen warm-up before you compare its figures.");
            }
            run.workloads().stream()
                    .filter(load -> load.errors() > 0)
                    .forEach(load -> notes.add(run.name() + ": " + load.name() + " failed, " + load.firstError()));
        }
        return notes;
    }

    String toText() {
        List<List<String>> lines = new ArrayList<>();
        lines.add(Stream.concat(Stream.of(""), results.variants().stream().map(Results.Run::name))
                .toList());
        if (!results.variants().stream().allMatch(Results.Run::settled)) {
            Stream<String> marks = results.variants().stream().map(run -> run.settled() ? "" : NOT_SETTLED);
            lines.add(Stream.concat(Stream.of(""), marks).toList());
        }
        for (Section section : sections()) {
            lines.add(List.of(section.heading()));
            for (Row row : section.rows()) {
                Stream<String> cells = row.values().stream().map(Comparison::format);
                lines.add(Stream.concat(Stream.of(COLUMN_GAP + row.heading().replace(MICROSECONDS, "us")), cells)
                        .toList());
            }
        }
        int[] widths = new int[lines.getFirst().size()];
        for (List<String> line : lines) {
            for (int column = 0; column < line.size(); column++) {
                widths[column] = Math.max(widths[column], line.get(column).length());
            }
        }
        StringBuilder text = new StringBuilder(Printable.of(results.title()) + " (seed " + results.seed() + ")\n\n");
        lines.forEach(line -> text.append(align(line, widths)).append('\n'));
        if (!notes().isEmpty()) {
            text.append('\n');
        }
        notes().forEach(note -> text.append(Printable.of(note)).append('\n'));
        return text.toString();
    }

    private static String align(List<String> line, int[] widths) {
        StringBuilder text = new StringBuilder(line.getFirst())
                .repeat(' ', widths[0] - line.getFirst().length());
        for (int column = 1; column < line.size(); column++) {
            String cell = line.get(column);
            text.append(COLUMN_GAP).repeat(' ', widths[column] - cell.length()).append(cell);
        }
        return text.toString().stripTrailing();
    }

    private Section workloadSection(String name) {
        List<Row> rows = new ArrayList<>();
        rows.add(workloadRow(name, "throughput, Gb/s", Results.Load::gbps));
        List<Results.Verbs> verbs = results.variants().stream()
                .flatMap(run -> workloadOf(run, name).map(Results.Load::verbs).stream())
                .toList();
        if (verbs.isEmpty()) {
            rows.add(workloadRow(name, "IOPS", Results.Load::iops));
            rows.add(latencyRow(name, "median latency", Results.Latency::p50));
            rows.add(latencyRow(name, "p99 latency", Results.Latency::p99));
            rows.add(latencyRow(name, "worst latency", Results.Latency::max));
        } else {
            rows.add(latencyRow(name, "median completion", Results.Latency::p50));
            rows.add(latencyRow(name, "p99 completion", Results.Latency::p99));
            rows.add(latencyRow(name, "worst completion", Results.Latency::max));
            addIfTelling(rows, workloadRow(name, "bus bandwidth, Gb/s", Comparison::busGbps));
            rows.addAll(slowdownRows(name, verbs));
        }
        addIfTelling(
                rows, workloadRow(name, "fairness (Jain)", load -> load.flows().size() > 1 ? load.fairness() : ABSENT));
        addIfTelling(rows, workloadRow(name, "errors", load -> (double) load.errors()));
        return new Section(name, rows);
    }

    private static double busGbps(Results.Load load) {
        return load.verbs() == null || load.verbs().busGbps() == 0
                ? ABSENT
                : load.verbs().busGbps();
    }

    private List<Row> slowdownRows(String name, List<Results.Verbs> verbs) {
        return verbs.stream()
                .flatMap(one -> one.slowdowns().stream())
                .sorted(Comparator.comparingLong(Results.Slowdown::aboveBytes))
                .map(Results.Slowdown::sizes)
                .distinct()
                .flatMap(sizes -> Stream.of(
                        slowdownRow(name, "median", sizes, Results.Slowdown::p50),
                        slowdownRow(name, "p99", sizes, Results.Slowdown::p99)))
                .toList();
    }

    private Row slowdownRow(String name, String label, String sizes, ToDoubleFunction<Results.Slowdown> figure) {
        return workloadRow(
                name,
                label + " slowdown, " + sizes,
                load -> load.slowdowns().stream()
                        .filter(slowdown -> slowdown.sizes().equals(sizes))
                        .mapToDouble(figure)
                        .findFirst()
                        .orElse(ABSENT));
    }

    private Section fabricSection() {
        List<Row> rows = new ArrayList<>();
        rows.add(linkRow("busiest link, %", link -> Figures.PERCENT * link.utilization()));
        rows.add(linkRow("deepest queue, KiB", link -> link.peakQueueBytes() / Figures.BYTES_PER_KIB));
        rows.add(totalRow("dropped frames", Results.Totals::drops));
        addIfTelling(rows, totalRow("packets sent again", Results.Totals::retransmittedPackets));
        addIfTelling(rows, totalRow("timeouts", Results.Totals::timeouts));
        addIfTelling(rows, row("paused, port-ms", run -> run.totals().pausedNs() / Figures.NS_PER_MS));
        addIfTelling(rows, totalRow("ECN marks", Results.Totals::marks));
        addIfTelling(rows, totalRow("CNPs", Results.Totals::cnps));
        return new Section("fabric", rows);
    }

    private static void addIfTelling(List<Row> rows, Row row) {
        if (row.values().stream().anyMatch(value -> value > 0)) {
            rows.add(row);
        }
    }

    private Row row(String label, ToDoubleFunction<Results.Run> figure) {
        return new Row(
                label, results.variants().stream().map(figure::applyAsDouble).toList());
    }

    private Row workloadRow(String name, String label, ToDoubleFunction<Results.Load> figure) {
        return row(
                label, run -> workloadOf(run, name).map(figure::applyAsDouble).orElse(ABSENT));
    }

    private Row latencyRow(String name, String label, ToDoubleFunction<Results.Latency> figure) {
        return workloadRow(
                name,
                label + ", " + MICROSECONDS,
                load -> load.latencyUs().commands() == 0 ? ABSENT : figure.applyAsDouble(load.latencyUs()));
    }

    private Row linkRow(String label, ToDoubleFunction<Results.Direction> figure) {
        return row(label, run -> run.links().stream().mapToDouble(figure).max().orElse(0));
    }

    private Row totalRow(String label, ToLongFunction<Results.Totals> figure) {
        return row(label, run -> (double) figure.applyAsLong(run.totals()));
    }
}
