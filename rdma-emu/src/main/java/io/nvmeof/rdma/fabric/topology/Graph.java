package io.nvmeof.rdma.fabric.topology;

import java.util.List;

/** A topology's nodes and ports by number, which is what finding paths among a thousand nodes needs. */
final class Graph {
    private final int[][] neighbours;
    private final boolean[] routers;

    Graph(Topology topology, List<String> nodes) {
        neighbours = new int[nodes.size()][];
        routers = new boolean[nodes.size()];
        for (int node = 0; node < nodes.size(); node++) {
            String name = nodes.get(node);
            routers[node] = topology.isRouter(name);
            neighbours[node] = topology.spansAt(name).stream()
                    .mapToInt(span -> topology.indexOf(span.otherEnd(name)))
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
