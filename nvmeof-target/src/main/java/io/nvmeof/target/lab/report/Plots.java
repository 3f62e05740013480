package io.nvmeof.target.lab.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The charts of a report. Each has a line for each case, from its first seed. */
final class Plots {
    private static final double LEAST_LATENCY_US = 0.001;
    private static final int MAX_DOTS = 40;

    /** A packet counts whole as it arrives. Among this many bytes, one more is less than the headers leave unused. */
    private static final int LEAST_BYTES_PER_POINT = 256 << 10;

    private static final List<String> NINES = List.of("0", "90", "99", "99.9", "99.99", "99.999");

    private final List<Case> cases;
    private final List<Results.Run> runs;
    private final double leastThroughputIntervalNs;

    Plots(List<Case> cases, List<Outcome.Network> networks) {
        this.cases = cases;
        runs = cases.stream().map(Case::first).toList();
        leastThroughputIntervalNs = networks.stream()
                .flatMap(network -> network.topology().spans().stream())
                .mapToDouble(span -> span.cable().nsPerByte() * LEAST_BYTES_PER_POINT)
                .max()
                .orElse(0);
    }

    static Markup none(String title) {
        Markup note = new Markup();
        note.add("<p class='none'>%s: none.</p>", title);
        return note;
    }

    Markup ofWorkload(String name) {
        Markup charts = new Markup();
        charts.include(overTime(
                "Throughput of " + name, "Gb/s", lines(name, (run, load) -> throughputPoints(run, load.seriesGbps()))));
        List<Chart.Line> latencies = lines(name, (_, load) -> latencyPoints(load));
        if (!latencies.isEmpty()) {
            charts.include(latency(name, latencies));
        }
        List<Chart.Line> flows = lines(name, (_, load) -> flowPoints(load));
        if (largest(flows, Chart.Point::x) > 0) {
            charts.include(byFlow(name, flows));
        }
        List<String> classes = Section.sizeClasses(name, runs);
        if (classes.size() > 1) {
            charts.include(bySize(name, classes));
        }
        return charts;
    }

    /** For each case, a line for each flow, if there are several and the colours suffice. */
    Markup ofFlows(String name) {
        Markup charts = new Markup();
        for (Case one : cases) {
            List<Results.Flow> flows = Section.workloadOf(one.first(), name)
                    .map(Results.Load::flows)
                    .orElse(List.of());
            if (flows.size() > 1 && flows.size() <= Chart.MAX_LINES) {
                List<Chart.Line> lines = IntStream.range(0, flows.size())
                        .mapToObj(i -> new Chart.Line(
                                i,
                                flows.get(i).host() + " \u2013 " + flows.get(i).target(),
                                throughputPoints(one.first(), flows.get(i).seriesGbps())))
                        .toList();
                charts.include(overTime("Each flow: " + one.label(), "Gb/s", lines));
            }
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
            return none(title);
        }
        long endNs = runs.stream()
                .mapToLong(run -> run.warmUpNs() + run.durationNs())
                .max()
                .orElseThrow();
        long warmUpNs = runs.stream().mapToLong(Results.Run::warmUpNs).min().orElseThrow();
        return new Chart(title, Axis.exact("time, ms", endNs / Figures.NS_PER_MS), Axis.linear(unit, largest), lines)
                .shadeUpTo(warmUpNs / Figures.NS_PER_MS, "warm-up")
                .draw(lines.stream().anyMatch(line -> line.points().size() == 1));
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
        int count = (int) largest(lines, Chart.Point::x) + 1;
        Axis flows = Axis.steps(
                "flow, in the order of its host and target",
                IntStream.rangeClosed(1, count).mapToObj(Integer::toString).toList());
        return new Chart("Shares of " + name, flows, Axis.linear("Gb/s", largest(lines, Chart.Point::y)), lines)
                .draw(count <= MAX_DOTS);
    }

    private Markup bySize(String name, List<String> classes) {
        List<Chart.Line> lines = lines(
                name,
                (_, load) -> load.slowdowns().stream()
                        .map(slowdown -> new Chart.Point(classes.indexOf(slowdown.sizes()), slowdown.p99()))
                        .toList());
        Axis sizes = Axis.steps(
                "flow size in bytes, up to",
                classes.stream()
                        .map(label -> label.replace("over", ">").replaceAll("to|iB| ", ""))
                        .toList());
        Axis slowdown = Axis.logarithmic("p99 slowdown", 1, largest(lines, Chart.Point::y));
        return new Chart("Slowdown of " + name, sizes, slowdown, lines).draw(true);
    }

    private List<Chart.Line> lines(Function<Results.Run, List<Chart.Point>> points) {
        return IntStream.range(0, runs.size())
                .mapToObj(index -> new Chart.Line(index, cases.get(index).label(), points.apply(runs.get(index))))
                .filter(line -> !line.points().isEmpty())
                .toList();
    }

    private List<Chart.Line> lines(String workload, BiFunction<Results.Run, Results.Load, List<Chart.Point>> points) {
        return lines(run -> Section.workloadOf(run, workload)
                .map(load -> points.apply(run, load))
                .orElse(List.of()));
    }

    /** Joins intervals that are too short for the slowest link. The last point takes those that are left over. */
    private List<Chart.Point> throughputPoints(Results.Run run, List<Double> gbps) {
        double intervalNs = run.series().intervalNs();
        int joined = Math.clamp((long) Math.ceil(leastThroughputIntervalNs / intervalNs), 1, gbps.size());
        List<Chart.Point> points = new ArrayList<>();
        for (int from = 0; from + joined <= gbps.size(); from += joined) {
            int to = from + 2 * joined > gbps.size() ? gbps.size() : from + joined;
            double mean = gbps.subList(from, to).stream()
                    .mapToDouble(value -> value)
                    .average()
                    .orElseThrow();
            points.add(new Chart.Point((from + to) * intervalNs / 2 / Figures.NS_PER_MS, mean));
        }
        return points;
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
                .mapToObj(i -> new Chart.Point(i, load.flows().get(i).bytesPerSecond() * Byte.SIZE / Figures.GIGA))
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
