package io.nvmeof.rdma.fabric.topology;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The shortest paths from everywhere to one adapter. Those to a RoCEv1 adapter avoid routers wherever they can. */
public final class Routes {
    private final Topology topology;
    private final Map<String, Integer> preferredHops;
    private final Map<String, Integer> anyHops;

    public Routes(Topology topology, String adapter) {
        this.topology = topology;
        anyHops = countHops(adapter, _ -> true);
        preferredHops =
                topology.framingOf(adapter).routable() ? anyHops : countHops(adapter, node -> !topology.isRouter(node));
    }

    /** The node's ports that lead one hop nearer, if any. */
    public int[] portsAt(String node) {
        Map<String, Integer> hops = preferredHops.containsKey(node) ? preferredHops : anyHops;
        Integer here = hops.get(node);
        if (here == null) {
            return new int[0];
        }
        List<Topology.Span> spans = topology.spansAt(node);
        return IntStream.range(0, spans.size())
                .filter(port -> hops.getOrDefault(spans.get(port).otherEnd(node), here) < here)
                .toArray();
    }

    private Map<String, Integer> countHops(String start, Predicate<String> isPassable) {
        Map<String, Integer> hops = new HashMap<>(Map.of(start, 0));
        ArrayDeque<String> frontier = new ArrayDeque<>(List.of(start));
        while (!frontier.isEmpty()) {
            String node = frontier.remove();
            int further = requireNonNull(hops.get(node)) + 1;
            for (Topology.Span span : topology.spansAt(node)) {
                String neighbour = span.otherEnd(node);
                if (isPassable.test(neighbour) && hops.putIfAbsent(neighbour, further) == null) {
                    frontier.add(neighbour);
                }
            }
        }
        return hops;
    }
}
