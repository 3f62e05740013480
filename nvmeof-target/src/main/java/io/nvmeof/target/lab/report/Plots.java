package io.nvmeof.target.lab.report;

import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The charts of a report. Each has a line for each variant. */
final class Plots {
    private static final double LEAST_LATENCY_US = 0.001;
    private static final int MAX_FLOW_LABELS = 16;
    private static final List<String> NINES = List.of("0", "90", "99", "99.9", "99.99", "99.999");

    private final List<Results.Run> runs;

    Plots(List<Results.Run> runs) {
        this.runs = runs;
    }

    Markup ofWorkload(String name) {
        Markup charts = new Markup();
        charts.include(overTime(
                "Throughput of " + name, "Gb/s", lines(name, (run, load) -> timePoints(run, load.seriesGbps(), 1))));
        List<Chart.Line> latencies = lines(name, (_, load) -> latencyPoints(load));
        if (!latencies.isEmpty()) {
            charts.include(latency(name, latencies));
        }
        List<Chart.Line> flows = lines(name, (_, load) -> flowPoints(load));
        if (largest(flows, Chart.Point::x) > 1) {
            charts.include(byFlow(name, flows));
        }
        List<Results.Slowdown> classes = sizeClasses(name);
        if (classes.size() > 1) {
            charts.include(bySize(
                    name,
                    classes.stream().map(Results.Slowdown::sizes).distinct().toList()));
        }
        return charts;
    }

    Markup ofFabric() {
        Markup charts = new Markup();
        charts.include(overTime(
                "Deepest queue",
                "KiB",
                lines(run -> timePoints(run, run.series().peakQueueBytes(), 1 / Figures.BYTES_PER_KIB))));
        charts.include(overTime(
                "PFC pauses",
                "ports paused, on average",
                lines(run -> timePoints(
                        run, run.series().pausedNs(), 1 / run.series().intervalNs()))));
        charts.include(overTime(
                "ECN marks",
                "marks per ms",
                lines(run -> perMs(run, run.series().marks()))));
        charts.include(overTime(
                "Dropped frames",
                "frames per ms",
                lines(run -> perMs(run, run.series().drops()))));
        return charts;
    }

    private Markup overTime(String title, String unit, List<Chart.Line> lines) {
        double largest = largest(lines, Chart.Point::y);
        if (largest == 0) {
            Markup note = new Markup();
            note.add("<p class='none'>%s: none in any variant.</p>", title);
            return note;
        }
        long endNs = runs.stream()
                .mapToLong(run -> run.warmUpNs() + run.durationNs())
                .max()
                .orElseThrow();
        long warmUpNs = runs.stream().mapToLong(Results.Run::warmUpNs).min().orElseThrow();
        return new Chart(title, Axis.exact("time, ms", endNs / Figures.NS_PER_MS), Axis.linear(unit, largest), lines)
                .shadeUpTo(warmUpNs / Figures.NS_PER_MS, "warm-up")
                .draw(false);
    }

    private static Markup latency(String name, List<Chart.Line> lines) {
        int nines = Math.clamp((long) Math.ceil(largest(lines, Chart.Point::x)), 1, NINES.size() - 1);
        List<Axis.Tick> ticks = IntStream.rangeClosed(0, nines)
                .mapToObj(count -> new Axis.Tick(count, NINES.get(count)))
                .toList();
        double leastUs = lines.stream()
                .mapToDouble(line -> line.points().getFirst().y())
                .min()
                .orElseThrow();
        Axis latency = Axis.logarithmic("latency, \u00b5s", leastUs, largest(lines, Chart.Point::y));
        return new Chart("Latency of " + name, new Axis("percentile", 0, nines, false, ticks), latency, lines)
                .draw(false);
    }

    private static Markup byFlow(String name, List<Chart.Line> lines) {
        int count = (int) largest(lines, Chart.Point::x);
        int stride = Math.ceilDiv(count, MAX_FLOW_LABELS);
        List<Axis.Tick> ticks = IntStream.iterate(1, flow -> flow <= count, flow -> flow + stride)
                .mapToObj(flow -> new Axis.Tick(flow, Integer.toString(flow)))
                .toList();
        Axis flows = new Axis("flow, in the order of its host and target", 0.5, count + 0.5, false, ticks);
        return new Chart("Shares of " + name, flows, Axis.linear("Gb/s", largest(lines, Chart.Point::y)), lines)
                .draw(true);
    }

    private List<Results.Slowdown> sizeClasses(String name) {
        return runs.stream()
                .flatMap(run -> Comparison.workloadOf(run, name).stream())
                .flatMap(load -> load.slowdowns().stream())
                .sorted(Comparator.comparingLong(Results.Slowdown::aboveBytes))
                .toList();
    }

    private Markup bySize(String name, List<String> classes) {
        List<Chart.Line> lines = lines(
                name,
                (_, load) -> load.slowdowns().stream()
                        .map(slowdown -> new Chart.Point(classes.indexOf(slowdown.sizes()), slowdown.p99()))
                        .toList());
        List<Axis.Tick> ticks = IntStream.range(0, classes.size())
                .mapToObj(index -> new Axis.Tick(
                        index, classes.get(index).replace("to ", "").replace("over ", "> ")))
                .toList();
        Axis sizes = new Axis("flow size, up to", -0.5, classes.size() - 0.5, false, ticks);
        Axis slowdown = Axis.logarithmic("p99 slowdown", 1, largest(lines, Chart.Point::y));
        return new Chart("Slowdown of " + name, sizes, slowdown, lines).draw(true);
    }

    private List<Chart.Line> lines(Function<Results.Run, List<Chart.Point>> points) {
        return IntStream.range(0, runs.size())
                .mapToObj(index -> new Chart.Line(index, runs.get(index).name(), points.apply(runs.get(index))))
                .filter(line -> !line.points().isEmpty())
                .toList();
    }

    private List<Chart.Line> lines(String workload, BiFunction<Results.Run, Results.Load, List<Chart.Point>> points) {
        return lines(run -> Comparison.workloadOf(run, workload)
                .map(load -> points.apply(run, load))
                .orElse(List.of()));
    }

    private static List<Chart.Point> perMs(Results.Run run, List<Long> counts) {
        return timePoints(run, counts, Figures.NS_PER_MS / run.series().intervalNs());
    }

    /** Each value sits in the middle of its interval. */
    private static List<Chart.Point> timePoints(Results.Run run, List<? extends Number> values, double scale) {
        double intervalMs = run.series().intervalNs() / Figures.NS_PER_MS;
        return IntStream.range(0, values.size())
                .mapToObj(i ->
                        new Chart.Point((i + 0.5) * intervalMs, values.get(i).doubleValue() * scale))
                .toList();
    }

    /** Across goes the number of nines in the percentile, which spreads out the tail. */
    private static List<Chart.Point> latencyPoints(Results.Load load) {
        return load.latencyUs().curve().stream()
                .map(point -> new Chart.Point(
                        -Math.log10(1 - point.percentile() / Figures.PERCENT),
                        Math.max(LEAST_LATENCY_US, point.latencyUs())))
                .toList();
    }

    private static List<Chart.Point> flowPoints(Results.Load load) {
        return IntStream.range(0, load.flows().size())
                .mapToObj(i -> new Chart.Point(i + 1, load.flows().get(i).bytesPerSecond() * Byte.SIZE / Figures.GIGA))
                .toList();
    }

    private static double largest(List<Chart.Line> lines, ToDoubleFunction<Chart.Point> coordinate) {
        return lines.stream()
                .flatMap(line -> line.points().stream())
                .mapToDouble(coordinate)
                .max()
                .orElse(0);
    }
}
