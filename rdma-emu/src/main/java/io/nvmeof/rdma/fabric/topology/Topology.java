package io.nvmeof.rdma.fabric.topology;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.Framing;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Named adapters and switches, and the cables between them. Each adapter has exactly one cable. */
public final class Topology {
    /** A cable and the nodes at its ends. */
    public record Span(String first, String second, CableSpec cable) {
        public String otherEnd(String node) {
            return node.equals(first) ? second : first;
        }
    }

    private final Map<String, Framing> adapters;
    private final Map<String, SwitchSpec> switches;
    private final List<Span> spans;
    private final Map<String, List<Span>> spansByNode = new HashMap<>();
    private final Map<String, Integer> indices = new HashMap<>();
    private final Graph graph;
    private final Diagnosis diagnosis;

    /** Keeps the order of the maps. Throws, in words for the user, if the cables do not fit the nodes. */
    public Topology(Map<String, Framing> adapters, Map<String, SwitchSpec> switches, List<Span> spans) {
        this.adapters = Collections.unmodifiableMap(new LinkedHashMap<>(adapters));
        this.switches = Collections.unmodifiableMap(new LinkedHashMap<>(switches));
        this.spans = List.copyOf(spans);
        List<String> nodes = Stream.concat(adapters.keySet().stream(), switches.keySet().stream())
                .toList();
        for (String node : nodes) {
            spansByNode.put(node, new ArrayList<>());
            indices.put(node, indices.size());
        }
        for (Span span : spans) {
            if (span.first().equals(span.second())) {
                throw new IllegalArgumentException("a link leads from " + span.first() + " back to itself");
            }
            spansAt(span.first()).add(span);
            spansAt(span.second()).add(span);
        }
        for (String adapter : adapters.keySet()) {
            int count = spansAt(adapter).size();
            if (count != 1) {
                throw new IllegalArgumentException(
                        adapter + " has " + count + " links; give each host and target exactly one");
            }
        }
        graph = new Graph(this, nodes);
        diagnosis = new Diagnosis(this);
    }

    public Map<String, Framing> adapters() {
        return adapters;
    }

    public Map<String, SwitchSpec> switches() {
        return switches;
    }

    public List<Span> spans() {
        return spans;
    }

    /** What two adapters agree on. Neither knows the MTU of any cable but its own. */
    public PathMtu pathMtu(String first, String second) {
        return PathMtu.fitting(
                Math.min(cableOf(first).mtuBytes(), cableOf(second).mtuBytes()));
    }

    /** Why the switches cannot keep the promise of their lossless priorities, with the cures. */
    public List<String> switchProblems() {
        return diagnosis.ofSwitches();
    }

    /** Why two adapters cannot talk, with the cure. */
    public Optional<String> pathProblem(String from, String to) {
        return diagnosis.ofPath(from, to);
    }

    /** In the order of the node's ports. */
    public List<Span> spansAt(String node) {
        List<Span> found = spansByNode.get(node);
        if (found == null) {
            throw new IllegalArgumentException("there is no node called " + node);
        }
        return found;
    }

    /** Adapters are numbered from zero in their order, and switches after them. */
    public int indexOf(String node) {
        return requireNonNull(indices.get(node));
    }

    Graph graph() {
        return graph;
    }

    Framing framingOf(String adapter) {
        return requireNonNull(adapters.get(adapter));
    }

    boolean isRouter(String node) {
        SwitchSpec spec = switches.get(node);
        return spec != null && spec.router();
    }

    public CableSpec cableOf(String adapter) {
        return spansAt(adapter).getFirst().cable();
    }
}
