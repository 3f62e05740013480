package io.nvmeof.target.lab.scenario;

import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.target.document.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a scenario's network and workloads, with one variant laid over them. */
final class VariantReader {
    static final List<String> KEYS = List.of(
            "duration",
            "warm-up",
            "run-anyway",
            "link",
            "switch",
            "nic",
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
    private static final int MAX_HOSTS = 1024;
    private static final int MAX_ADAPTERS = 1536;
    private static final int MAX_WORKLOADS = 16;
    private static final int MAX_FLOWS = 1024;
    private static final long MAX_OUTSTANDING_BYTES = 1L << 30;

    private final String name;
    private final Layers root;

    /** Every node's settings, whatever its kind. */
    private final Map<String, Layers> nodes = new LinkedHashMap<>();

    VariantReader(String name, Layers root) {
        this.name = name;
        this.root = root;
    }

    Variant read() {
        Map<String, Layers> hosts = declare("hosts", "nic", Map.of());
        Map<String, Layers> targets = declare("targets", "nic", Map.of());
        if (hosts.size() > MAX_HOSTS || nodes.size() > MAX_ADAPTERS) {
            throw root.get(hosts.size() > MAX_HOSTS ? "hosts" : "targets")
                    .error("a scenario has at most " + MAX_HOSTS + " hosts, and " + MAX_ADAPTERS
                            + " hosts and targets together; use fewer");
        }
        Clos clos = Clos.read(root, List.copyOf(nodes.keySet()));
        Map<String, Framing> framings = new LinkedHashMap<>();
        nodes.forEach((node, nic) -> framings.put(node, Adapter.readFraming(nic)));
        Map<String, SwitchSpec> switches = new LinkedHashMap<>();
        declare("switches", "switch", clos.switches())
                .forEach((node, spec) -> switches.put(node, SwitchReader.read(spec, false)));
        declare("routers", "switch", Map.of())
                .forEach((node, spec) -> switches.put(node, SwitchReader.read(spec, true)));
        List<Topology.Span> spans = spans(clos, framings.keySet());
        Topology topology = root.get("links").checked(() -> new Topology(framings, switches, spans));

        long warmUpNs = root.get("warm-up").or(node -> Units.ns(node, Duration.ZERO, MAX_DURATION), 0L);
        long durationNs = Units.ns(root.get("duration"), MIN_DURATION, MAX_DURATION);
        List<Job> jobs = jobs(hosts.keySet(), targets.keySet(), warmUpNs, warmUpNs + durationNs);
        List<String> problems = problems(topology, jobs);
        if (!root.get("run-anyway").or(Node::bool, false) && !problems.isEmpty()) {
            throw root.place().error(problems.getFirst() + " (or watch it fail with 'run-anyway: true')");
        }
        return new Variant(
                name,
                topology,
                adapters(hosts, topology),
                adapters(targets, topology),
                jobs,
                warmUpNs,
                durationNs,
                problems);
    }

    private Map<String, Layers> declare(String key, String defaultsKey, Map<String, Layers> given) {
        Map<String, Layers> declared = root.section(key).entries(given, Names::expand);
        declared.replaceAll((_, own) -> own.over(root.section(defaultsKey)));
        declared.forEach((node, settings) -> {
            if (nodes.put(node, settings) != null) {
                throw root.get(key).error("'" + node + "' is already the name of another kind of node");
            }
        });
        if (nodes.size() > Names.MAX_NODES) {
            throw root.get(key).error("a scenario has at most " + Names.MAX_NODES + " nodes; use fewer");
        }
        return declared;
    }

    private List<Topology.Span> spans(Clos clos, Set<String> adapters) {
        Map<Names.Pair, Layers> links = root.section("links").entries(clos.links(), this::expandLink);
        // A link that is written moves a host or a target from its place, and a switch that is off takes its links
        // along.
        Set<String> moved = links.keySet().stream()
                .filter(pair -> !clos.links().containsKey(pair))
                .flatMap(pair -> Stream.of(pair.first(), pair.second()))
                .filter(adapters::contains)
                .collect(Collectors.toSet());
        clos.links().keySet().stream()
                .filter(pair -> moved.contains(pair.first())
                        || !nodes.containsKey(pair.first())
                        || !nodes.containsKey(pair.second()))
                .forEach(links::remove);
        if (links.size() > Names.MAX_LINKS) {
            Node place = clos.links().size() > Names.MAX_LINKS ? clos.place() : root.get("links");
            throw place.error("makes " + links.size() + " links, and a scenario has at most " + Names.MAX_LINKS
                    + "; use fewer switches");
        }
        List<Topology.Span> spans = new ArrayList<>();
        links.forEach((pair, own) -> {
            Layers link = own.over(root.section("link")).allowKeys(CableReader.KEYS.toArray(String[]::new));
            spans.add(new Topology.Span(pair.first(), pair.second(), CableReader.read(link)));
        });
        return spans;
    }

    private List<Names.Pair> expandLink(String written) {
        List<Names.Pair> pairs = Names.expandLink(written);
        for (Names.Pair pair : pairs) {
            Names.require(pair.first(), nodes.keySet(), "node");
            Names.require(pair.second(), nodes.keySet(), "node");
        }
        return pairs;
    }

    private List<Job> jobs(Set<String> hosts, Set<String> targets, long warmUpNs, long endNs) {
        List<Job> jobs = new ArrayList<>();
        root.section("workloads")
                .entries(written -> List.of(Names.check(written)))
                .forEach((job, own) ->
                        jobs.add(Job.read(job, own.over(root.section("workload")), hosts, targets, warmUpNs, endNs)));
        Node place = root.get("workloads");
        if (jobs.isEmpty() || jobs.size() > MAX_WORKLOADS) {
            throw place.error("a scenario has 1 to " + MAX_WORKLOADS + " workloads, each with a host and a target");
        }
        if (jobs.stream().mapToLong(Job::flowCount).sum() > MAX_FLOWS) {
            throw place.error("at most " + MAX_FLOWS + " pairs of a host and a target may run at once");
        }
        if (jobs.stream().mapToLong(Job::outstandingBytes).sum() > MAX_OUTSTANDING_BYTES) {
            throw place.error("at most 1 GiB may be outstanding in all; lower bs, depth or queues");
        }
        return jobs;
    }

    /** Only the first broken path of each workload, since the rest usually have the same cause. */
    private static List<String> problems(Topology topology, List<Job> jobs) {
        Stream<String> ofPaths = jobs.stream()
                .flatMap(job -> job.hosts().stream()
                        .flatMap(host -> job.targets().stream().map(target -> topology.pathProblem(host, target)))
                        .flatMap(Optional::stream)
                        .limit(1));
        return Stream.concat(ofPaths, topology.switchProblems().stream())
                .distinct()
                .toList();
    }

    private static Map<String, Adapter> adapters(Map<String, Layers> settings, Topology topology) {
        Map<String, Adapter> adapters = new LinkedHashMap<>();
        settings.forEach((node, nic) ->
                adapters.put(node, Adapter.read(nic, topology.cableOf(node).bitsPerSecond())));
        return adapters;
    }
}
