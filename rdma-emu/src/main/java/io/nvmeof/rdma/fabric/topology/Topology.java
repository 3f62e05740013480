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
    public static final long DEFAULT_CONVERGENCE_NS = 10_000_000;
    public static final long NEVER_CONVERGES = Long.MAX_VALUE;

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
    private final List<String> nodes;
    private final long convergenceNs;
    private final Diagnosis diagnosis;

    public Topology(Map<String, Framing> adapters, Map<String, SwitchSpec> switches, List<Span> spans) {
        this(adapters, switches, spans, DEFAULT_CONVERGENCE_NS);
    }

    /** Keeps the order of the maps. Throws, in words for the user, if the cables do not fit the nodes. */
    public Topology(
            Map<String, Framing> adapters, Map<String, SwitchSpec> switches, List<Span> spans, long convergenceNs) {
        this.adapters = Collections.unmodifiableMap(new LinkedHashMap<>(adapters));
        this.switches = Collections.unmodifiableMap(new LinkedHashMap<>(switches));
        this.spans = List.copyOf(spans);
        this.convergenceNs = convergenceNs;
        nodes = Stream.concat(adapters.keySet().stream(), switches.keySet().stream())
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

    /** Why a switch cannot keep the promise of its lossless priorities, with the cures. */
    public List<String> switchProblems(String name) {
        return diagnosis.ofSwitch(name);
    }

    /** The settings of a switch's port on one of its cables. */
    public PortSpec portOf(String name, Span span) {
        return requireNonNull(switches.get(name)).portTo(span.otherEnd(name));
    }

    /** What a switch's ports take out of its buffer as headroom. */
    public long reservedBytes(String name) {
        return spansAt(name).stream()
                .mapToLong(span -> portOf(name, span).pfc().reservedBytesFor(span.cable()))
                .sum();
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

    /** How long the switches take to learn that a link between two of them has failed, or is back. */
    public long convergenceNs() {
        return convergenceNs;
    }

    List<String> nodes() {
        return nodes;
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
