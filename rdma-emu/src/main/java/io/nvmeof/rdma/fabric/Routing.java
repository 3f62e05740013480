package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Routes;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.CableFaults;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.VirtualTime;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The routes that the switches agree on: those for the links between them as they were one convergence time ago. */
final class Routing {
    /** A link that flaps goes back and forth between the same few sets of routes. */
    private static final int MAX_REMEMBERED = 16;

    private final Map<Set<Topology.Span>, Routes> byFailures = new HashMap<>();
    private final Set<Topology.Span> takenDown = new HashSet<>();
    private final VirtualTime time;
    private final Topology topology;
    private final Routes intact;
    private List<Topology.Span> flapping = List.of();
    private Routes current;

    /** When the start of the faults becomes known. */
    private long originNs;

    /** The first packet from then on has the routes reviewed. An alarm would keep an idle fabric busy for ever. */
    private long reviewNs = Task.NEVER;

    Routing(VirtualTime time, Topology topology) {
        this.time = time;
        this.topology = topology;
        intact = new Routes(topology, Set.of());
        current = intact;
    }

    void startFaults() {
        flapping = topology.spans().stream()
                .filter(span -> !span.cable().faults().flaps().isEmpty() && isAvoidable(span))
                .toList();
        if (!flapping.isEmpty()) {
            originNs = time.nowNs() + topology.convergenceNs();
            reviewNs = time.nowNs();
        }
    }

    void setDown(Topology.Span span, boolean down) {
        if (isAvoidable(span)) {
            time.schedule(topology.convergenceNs(), () -> {
                if (down ? takenDown.add(span) : takenDown.remove(span)) {
                    review();
                }
            });
        }
    }

    /** Where there is no way around, frames keep to the link that is down, and cross as soon as it is back. */
    int[] ports(int node, int adapter) {
        if (time.nowNs() >= reviewNs) {
            review();
        }
        int[] ports = current.ports(node, adapter);
        return ports.length > 0 ? ports : intact.ports(node, adapter);
    }

    private boolean isAvoidable(Topology.Span span) {
        return topology.convergenceNs() != Topology.NEVER_CONVERGES
                && topology.switches().containsKey(span.first())
                && topology.switches().containsKey(span.second());
    }

    private void review() {
        Set<Topology.Span> failures = new HashSet<>(takenDown);
        long knownNs = time.nowNs() - originNs;
        reviewNs = Task.NEVER;
        for (Topology.Span span : flapping) {
            for (CableFaults.Flap flap : span.cable().faults().flaps()) {
                if (flap.covers(knownNs)) {
                    failures.add(span);
                }
                flap.nextChangeNs(knownNs).ifPresent(changeNs -> reviewNs = Math.min(reviewNs, originNs + changeNs));
            }
        }
        if (byFailures.size() == MAX_REMEMBERED) {
            byFailures.clear();
        }
        current =
                failures.isEmpty() ? intact : byFailures.computeIfAbsent(failures, _ -> new Routes(topology, failures));
    }
}
