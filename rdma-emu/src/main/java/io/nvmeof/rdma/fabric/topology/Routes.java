package io.nvmeof.rdma.fabric.topology;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The shortest paths from every node to every adapter. Those to a RoCEv1 adapter avoid routers wherever they can. Nodes
 * are known by {@link Topology#indexOf}. Paths are found when first asked for, so this is not thread-safe.
 */
public final class Routes {
    private static final int UNREACHED = Integer.MAX_VALUE;
    private static final int[] NO_PORTS = {};

    /** The node next to an adapter. All adapters behind it share the paths that lead there. */
    private static final class Gateway {
        private final int node;
        private final boolean routable;
        private int @Nullable [][] portsByNode;

        private Gateway(int node, boolean routable) {
            this.node = node;
            this.routable = routable;
        }
    }

    private final Graph graph;
    private final Gateway[] gateways;

    /** For each adapter, its gateway's port to it. */
    private final int[][] lastPorts;

    /** Most switches have only a few different choices, and one copy of each stays in the processor's cache. */
    private final Map<IntBuffer, int[]> choices = new HashMap<>();

    /** The paths that avoid these links between switches. */
    public Routes(Topology topology, Set<Topology.Span> failures) {
        graph = new Graph(topology, failures);
        gateways = new Gateway[topology.adapters().size()];
        lastPorts = new int[gateways.length][];
        Map<Integer, Gateway> ofRoceV1 = new HashMap<>();
        Map<Integer, Gateway> ofRoceV2 = new HashMap<>();
        topology.adapters().forEach((name, framing) -> {
            int adapter = topology.indexOf(name);
            int node = graph.neighbour(adapter, 0);
            gateways[adapter] = (framing.routable() ? ofRoceV2 : ofRoceV1)
                    .computeIfAbsent(node, _ -> new Gateway(node, framing.routable()));
            lastPorts[adapter] = portsWhere(node, port -> graph.neighbour(node, port) == adapter);
        });
    }

    /** The node's ports that lead one hop nearer to the adapter, if any. The caller must not change them. */
    public int[] ports(int node, int adapter) {
        if (adapter < 0 || adapter >= gateways.length || node == adapter) {
            return NO_PORTS;
        }
        Gateway gateway = gateways[adapter];
        if (node == gateway.node) {
            return lastPorts[adapter];
        }
        if (gateway.portsByNode == null) {
            gateway.portsByNode = findPaths(gateway);
        }
        return gateway.portsByNode[node];
    }

    private int[][] findPaths(Gateway gateway) {
        int[] anyHops = countHops(gateway.node, _ -> true);
        int[] preferredHops = gateway.routable ? anyHops : countHops(gateway.node, node -> !graph.isRouter(node));
        int[][] portsByNode = new int[graph.nodeCount()][];
        Arrays.setAll(portsByNode, node -> {
            int[] hops = preferredHops[node] == UNREACHED ? anyHops : preferredHops;
            return portsWhere(node, port -> hops[graph.neighbour(node, port)] < hops[node]);
        });
        return portsByNode;
    }

    private int[] portsWhere(int node, IntPredicate isChosen) {
        int[] ports = IntStream.range(0, graph.portCount(node)).filter(isChosen).toArray();
        return choices.computeIfAbsent(IntBuffer.wrap(ports), IntBuffer::array);
    }

    private int[] countHops(int start, IntPredicate isPassable) {
        int[] hops = new int[graph.nodeCount()];
        Arrays.fill(hops, UNREACHED);
        int[] reached = new int[hops.length];
        int reachedCount = 0;
        if (isPassable.test(start)) {
            hops[start] = 0;
            reached[reachedCount++] = start;
        }
        for (int next = 0; next < reachedCount; next++) {
            int node = reached[next];
            for (int port = 0; port < graph.portCount(node); port++) {
                int neighbour = graph.neighbour(node, port);
                if (hops[neighbour] == UNREACHED && isPassable.test(neighbour)) {
                    hops[neighbour] = hops[node] + 1;
                    reached[reachedCount++] = neighbour;
                }
            }
        }
        return hops;
    }
}
