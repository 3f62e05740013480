package io.nvmeof.rdma.fabric.topology;

import java.util.List;
import java.util.Set;

/** A topology's nodes and ports by number, which is what finding paths among a thousand nodes needs. */
final class Graph {
    private final int[][] neighbours;
    private final boolean[] routers;

    /** A port whose link has failed leads back to its own node, and so is never on a shortest path. */
    Graph(Topology topology, Set<Topology.Span> failures) {
        List<String> nodes = topology.nodes();
        neighbours = new int[nodes.size()][];
        routers = new boolean[nodes.size()];
        for (int node = 0; node < nodes.size(); node++) {
            String name = nodes.get(node);
            routers[node] = topology.isRouter(name);
            neighbours[node] = topology.spansAt(name).stream()
                    .mapToInt(span -> topology.indexOf(failures.contains(span) ? name : span.otherEnd(name)))
                    .toArray();
        }
    }

    int nodeCount() {
        return neighbours.length;
    }

    int portCount(int node) {
        return neighbours[node].length;
    }

    int neighbour(int node, int port) {
        return neighbours[node][port];
    }

    boolean isRouter(int node) {
        return routers[node];
    }
}
