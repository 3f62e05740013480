package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.Districts;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Gives each node its agenda. A small fabric has one. A large one has {@link Districts}, which only cables join: taking
 * its events strictly in turn would miss the processor's cache at each, and cost ten times as much.
 */
final class Zoning {
    private static final int MAX_UNDIVIDED_ADAPTERS = 64;

    /** A switch with more ports is too large to share a district with its adapters. */
    private static final int MAX_SHARING_PORTS = 64;

    private final Map<String, Integer> districtOf = new HashMap<>();
    private final IntFunction<Agenda> agendas;

    Zoning(Agenda main, Topology topology) {
        int count = 0;
        for (String name : topology.switches().keySet()) {
            districtOf.put(name, count++);
        }
        for (String name : topology.adapters().keySet()) {
            String neighbour = topology.spansAt(name).getFirst().otherEnd(name);
            boolean shares = districtOf.containsKey(neighbour)
                    && topology.spansAt(neighbour).size() <= MAX_SHARING_PORTS;
            districtOf.put(name, shares ? districtOf(neighbour) : count++);
        }
        long lookaheadNs = topology.spans().stream()
                .filter(span -> districtOf(span.first()) != districtOf(span.second()))
                .mapToLong(span -> span.cable().delayNs())
                .min()
                .orElse(0);
        boolean isDivided = topology.adapters().size() > MAX_UNDIVIDED_ADAPTERS && lookaheadNs > 0;
        agendas = isDivided ? new Districts(main, count, lookaheadNs)::agenda : _ -> main;
    }

    Agenda agendaOf(String node) {
        return agendas.apply(districtOf(node));
    }

    private int districtOf(String node) {
        return requireNonNull(districtOf.get(node));
    }
}
