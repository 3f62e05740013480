package io.nvmeof.target.lab.report;

import io.nvmeof.target.lab.report.Measure.Better;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The measures of one workload, or of the fabric. */
record Section(String heading, List<Measure> measures) {
    /** Those that tell something about these runs. */
    static List<Section> allOf(List<Results.Run> runs) {
        return Stream.concat(
                        workloadNames(runs).stream().map(name -> ofWorkload(name, runs)), Stream.of(ofFabric(runs)))
                .toList();
    }

    /** In the order in which they first appear. */
    static List<String> workloadNames(List<Results.Run> runs) {
        return runs.stream()
                .flatMap(run -> run.workloads().stream())
                .map(Results.Load::name)
                .distinct()
                .toList();
    }

    static Optional<Results.Load> workloadOf(Results.Run run, String name) {
        return run.workloads().stream().filter(load -> load.name().equals(name)).findFirst();
    }

    /** Those of a workload's flows, from the smallest. */
    static List<String> sizeClasses(String workload, List<Results.Run> runs) {
        return runs.stream()
                .flatMap(run -> workloadOf(run, workload).stream())
                .flatMap(load -> load.slowdowns().stream())
                .sorted(Comparator.comparingLong(Results.Slowdown::aboveBytes))
                .map(Results.Slowdown::sizes)
                .distinct()
                .toList();
    }

    private static Section ofWorkload(String name, List<Results.Run> runs) {
        Loads loads = new Loads(name);
        List<Measure> measures = new ArrayList<>();
        measures.add(loads.sound("throughput", "Gb/s", Better.HIGHER, Results.Load::gbps));
        boolean isStorage =
                runs.stream().flatMap(run -> workloadOf(run, name).stream()).allMatch(load -> load.verbs() == null);
        if (isStorage) {
            measures.add(loads.sound("IOPS", "", Better.NEITHER, Results.Load::iops));
        }
        String time = isStorage ? "latency" : "completion";
        measures.add(loads.latency("median " + time, Results.Latency::p50));
        measures.add(loads.latency("p99 " + time, Results.Latency::p99));
        measures.add(loads.latency("worst " + time, Results.Latency::max));
        addIfTelling(measures, runs, loads.fragile("bus bandwidth", "Gb/s", Better.HIGHER, Section::busGbps));
        for (String sizes : sizeClasses(name, runs)) {
            measures.add(loads.slowdown("median", sizes, Results.Slowdown::p50));
            measures.add(loads.slowdown("p99", sizes, Results.Slowdown::p99));
        }
        addIfTelling(
                measures,
                runs,
                loads.fragile(
                        "fairness (Jain)",
                        "",
                        Better.HIGHER,
                        load -> load.flows().size() > 1 ? load.fairness() : Measure.ABSENT),
                loads.sound("errors", "", Better.LOWER, load -> (double) load.errors()));
        return new Section(name, measures);
    }

    private static Section ofFabric(List<Results.Run> runs) {
        List<Measure> measures = new ArrayList<>();
        measures.add(ofWorstLink("busiest link", "%", Better.NEITHER, link -> Figures.PERCENT * link.utilization()));
        measures.add(ofQueue("mean queue", Results.Direction::meanQueueBytes));
        measures.add(ofQueue("p99 queue", link -> (double) link.p99QueueBytes()));
        measures.add(ofQueue("deepest queue", link -> (double) link.peakQueueBytes()));
        measures.add(ofTotal("dropped frames", Better.LOWER, Results.Totals::drops));
        addIfTelling(
                measures,
                runs,
                ofTotal("packets sent again", Better.LOWER, Results.Totals::retransmittedPackets),
                ofTotal("timeouts", Better.LOWER, Results.Totals::timeouts),
                ofTotal("pauses", Better.LOWER, Results.Totals::pauses),
                new Measure(
                        "paused",
                        "port-ms",
                        Better.LOWER,
                        run -> run.totals().pausedNs() / Figures.NS_PER_MS,
                        Section::hasFailure),
                ofTotal("ECN marks", Better.NEITHER, Results.Totals::marks),
                ofTotal("CNPs", Better.NEITHER, Results.Totals::cnps));
        return new Section("fabric", measures);
    }

    private static void addIfTelling(List<Measure> measures, List<Results.Run> runs, Measure... candidates) {
        Stream.of(candidates)
                .filter(measure -> runs.stream().mapToDouble(measure.figure()).anyMatch(value -> value > 0))
                .forEach(measures::add);
    }

    private static Measure ofQueue(String name, ToDoubleFunction<Results.Direction> bytes) {
        return ofWorstLink(name, "KiB", Better.LOWER, link -> bytes.applyAsDouble(link) / Figures.BYTES_PER_KIB);
    }

    private static Measure ofWorstLink(
            String name, String unit, Better better, ToDoubleFunction<Results.Direction> figure) {
        return new Measure(
                name,
                unit,
                better,
                run -> run.links().stream().mapToDouble(figure).max().orElse(0),
                Section::hasFailure);
    }

    private static Measure ofTotal(String name, Better better, ToLongFunction<Results.Totals> figure) {
        return new Measure(name, "", better, run -> (double) figure.applyAsLong(run.totals()), Section::hasFailure);
    }

    private static double busGbps(Results.Load load) {
        return load.verbs() == null || load.verbs().busGbps() == 0
                ? Measure.ABSENT
                : load.verbs().busGbps();
    }

    private static boolean hasFailure(Results.Run run) {
        return run.workloads().stream().anyMatch(load -> load.errors() > 0);
    }

    /** Makes the measures of the workload of this name. */
    private record Loads(String workload) {
        /** A figure that a failure cannot improve. */
        Measure sound(String name, String unit, Better better, ToDoubleFunction<Results.Load> figure) {
            return new Measure(name, unit, better, ofRun(figure), _ -> false);
        }

        Measure fragile(String name, String unit, Better better, ToDoubleFunction<Results.Load> figure) {
            return new Measure(
                    name,
                    unit,
                    better,
                    ofRun(figure),
                    run -> workloadOf(run, workload)
                            .filter(load -> load.errors() > 0)
                            .isPresent());
        }

        Measure latency(String name, ToDoubleFunction<Results.Latency> figure) {
            return fragile(
                    name,
                    Measure.MICROSECONDS,
                    Better.LOWER,
                    load -> load.latencyUs().commands() == 0 ? Measure.ABSENT : figure.applyAsDouble(load.latencyUs()));
        }

        Measure slowdown(String statistic, String sizes, ToDoubleFunction<Results.Slowdown> figure) {
            return fragile(
                    statistic + " slowdown, " + sizes,
                    "",
                    Better.LOWER,
                    load -> load.slowdowns().stream()
                            .filter(slowdown -> slowdown.sizes().equals(sizes))
                            .mapToDouble(figure)
                            .findFirst()
                            .orElse(Measure.ABSENT));
        }

        private ToDoubleFunction<Results.Run> ofRun(ToDoubleFunction<Results.Load> figure) {
            return run -> workloadOf(run, workload).map(figure::applyAsDouble).orElse(Measure.ABSENT);
        }
    }
}
