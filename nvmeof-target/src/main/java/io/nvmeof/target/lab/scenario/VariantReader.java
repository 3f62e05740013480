package io.nvmeof.target.lab.scenario;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.target.document.Node;
import io.nvmeof.target.lab.traffic.IdlePaths;
import io.nvmeof.target.lab.traffic.TrafficJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads a scenario's network and workloads, with one variant laid over them. */
final class VariantReader {
    static final List<String> KEYS = List.of(
            "duration",
            "warm-up",
            "run-anyway",
            "convergence",
            "link",
            "switch",
            "nic",
            "target",
            "workload",
            "leaf-spine",
            "fat-tree",
            "hosts",
            "targets",
            "switches",
            "routers",
            "links",
            "workloads");

    private static final Duration MIN_DURATION = Duration.ofNanos(100_000);
    private static final Duration MAX_DURATION = Duration.ofSeconds(10);

    private static final int MAX_WORKLOADS = 16;
    private static final int MAX_FLOWS = 1024;
    private static final long MAX_OUTSTANDING_BYTES = 1L << 30;

    private final String name;
    private final Layers root;

    private final List<Job> jobs = new ArrayList<>();
    private final List<TrafficJob> traffic = new ArrayList<>();

    VariantReader(String name, Layers root) {
        this.name = name;
        this.root = root;
    }

    Variant read() {
        NetworkReader network = new NetworkReader(root);
        Map<String, Layers> hosts = network.hosts();
        Map<String, Layers> targets = network.targets();
        Topology topology = network.topology();

        long warmUpNs = root.get("warm-up").or(node -> Units.ns(node, Duration.ZERO, MAX_DURATION), 0L);
        long durationNs = Units.ns(root.get("duration"), MIN_DURATION, MAX_DURATION);
        readWorkloads(hosts.keySet(), targets.keySet(), warmUpNs, warmUpNs + durationNs);
        List<String> problems = problems(topology);
        if (!root.get("run-anyway").or(Node::bool, false) && !problems.isEmpty()) {
            throw root.place().error(problems.getFirst() + " (or watch it fail with 'run-anyway: true')");
        }
        IdlePaths paths = new IdlePaths(topology);
        return new Variant(
                name,
                topology,
                adapters(hosts, topology, paths),
                adapters(targets, topology, paths),
                network.services(),
                jobs,
                traffic,
                warmUpNs,
                durationNs,
                problems);
    }

    private void readWorkloads(Set<String> hosts, Set<String> targets, long warmUpNs, long endNs) {
        Layers defaults = root.section("workload")
                .allowKeys(Stream.concat(Job.KEYS.stream(), TrafficReader.KEYS.stream())
                        .toArray(String[]::new));
        root.section("workloads")
                .entries(written -> List.of(Names.check(written)))
                .forEach((workload, own) -> {
                    Layers settings = own.over(defaults);
                    Job.Period period = Job.Period.read(settings, warmUpNs, endNs);
                    if (settings.get("pattern").isPresent()) {
                        traffic.add(TrafficReader.read(workload, own, settings, hosts, period));
                    } else {
                        own.allowKeys(Job.KEYS.toArray(String[]::new));
                        jobs.add(Job.read(workload, settings, hosts, targets, period));
                    }
                });
        Node place = root.get("workloads");
        TrafficReader.checkSize(traffic, place);
        int count = jobs.size() + traffic.size();
        if (count == 0 || count > MAX_WORKLOADS) {
            throw place.error(
                    "a scenario has 1 to " + MAX_WORKLOADS + " workloads, each with a host and a target, or a pattern");
        }
        if (jobs.stream().mapToLong(Job::flowCount).sum() > MAX_FLOWS) {
            throw place.error("at most " + MAX_FLOWS + " pairs of a host and a target may run at once");
        }
        if (jobs.stream().mapToLong(Job::outstandingBytes).sum() > MAX_OUTSTANDING_BYTES) {
            throw place.error("at most 1 GiB may be outstanding in all; lower bs, depth or queues");
        }
    }

    /** Only the first broken path of each workload, since the rest usually have the same cause. */
    private List<String> problems(Topology topology) {
        Stream<String> ofPaths = jobs.stream()
                .flatMap(job -> job.hosts().stream()
                        .flatMap(host -> job.targets().stream().map(target -> topology.pathProblem(host, target)))
                        .flatMap(Optional::stream)
                        .limit(1));
        Stream<String> ofTraffic = traffic.stream().flatMap(verbs -> verbs.pathProblem(topology).stream());
        Stream<String> ofSwitches =
                topology.switches().keySet().stream().flatMap(name -> topology.switchProblems(name).stream());
        return Stream.of(ofPaths, ofTraffic, ofSwitches)
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }

    private static Map<String, Adapter> adapters(Map<String, Layers> settings, Topology topology, IdlePaths paths) {
        Map<String, Adapter> adapters = new LinkedHashMap<>();
        settings.forEach((node, nic) ->
                adapters.put(node, Adapter.read(nic, topology.cableOf(node).bitsPerSecond(), paths::longestRoundTrip)));
        return adapters;
    }
}
