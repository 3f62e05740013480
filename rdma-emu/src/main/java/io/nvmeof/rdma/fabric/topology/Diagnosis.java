package io.nvmeof.rdma.fabric.topology;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Reth;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds what cannot work in a topology, without running it. */
final class Diagnosis {
    private final Topology topology;
    private final Routes routes;

    Diagnosis(Topology topology) {
        this.topology = topology;
        routes = new Routes(topology);
    }

    List<String> ofSwitches() {
        List<String> problems = new ArrayList<>();
        topology.switches().forEach((name, spec) -> {
            if (spec.pfc().priorities() != 0) {
                ofHeadroom(name, spec.pfc()).ifPresent(problems::add);
                ofQuanta(name, spec.pfc()).ifPresent(problems::add);
                ofBuffer(name, spec).ifPresent(problems::add);
            }
        });
        return problems;
    }

    /** Synchronized for the routes, since runs on several threads may share a topology. */
    synchronized Optional<String> ofPath(String from, String to) {
        boolean routable = topology.framingOf(from).routable();
        if (routable != topology.framingOf(to).routable()) {
            return Optional.of(from + " and " + to + " speak different versions of RoCE; give both the same");
        }
        int destination = topology.indexOf(to);
        if (routes.ports(topology.indexOf(from), destination).length == 0) {
            return Optional.of(
                    "there is no route from " + from + " to " + to + "; add a link that joins their switches");
        }
        PathMtu mtu = topology.pathMtu(from, to);
        int neededBytes = topology.framingOf(from).networkBytes(Bth.LENGTH + Reth.LENGTH, mtu.bytes());
        Set<String> seen = new HashSet<>();
        ArrayDeque<String> frontier = new ArrayDeque<>(List.of(from));
        while (!frontier.isEmpty()) {
            String node = frontier.remove();
            if (!routable && topology.isRouter(node)) {
                return Optional.of(
                        "%s cannot reach %s: RoCEv1 has no IP header, so the router %s does not forward it; use RoCEv2"
                                .formatted(from, to, node));
            }
            for (int port : routes.ports(topology.indexOf(node), destination)) {
                Topology.Span span = topology.spansAt(node).get(port);
                if (span.cable().mtuBytes() < neededBytes) {
                    return Optional.of(describeSmallMtu(from, to, neededBytes, span));
                }
                if (seen.add(span.otherEnd(node))) {
                    frontier.add(span.otherEnd(node));
                }
            }
        }
        return Optional.empty();
    }

    private static String describeSmallMtu(String from, String to, int neededBytes, Topology.Span span) {
        return from + " and " + to + " send packets of " + neededBytes + " bytes, but the link between " + span.first()
                + " and " + span.second() + " has an MTU of " + span.cable().mtuBytes() + "; raise it, or lower theirs";
    }

    private Optional<String> ofHeadroom(String name, Pfc pfc) {
        return topology.spansAt(name).stream()
                .filter(span ->
                        pfc.headroomBytesFor(span.cable()) < span.cable().neededHeadroomBytes())
                .max(Comparator.comparingLong(span -> span.cable().neededHeadroomBytes()))
                .map(span -> name + " has too little headroom, " + pfc.headroomBytes() + " bytes: "
                        + span.cable().neededHeadroomBytes() + " can still arrive from " + span.otherEnd(name)
                        + " after a pause is called for; raise the headroom to that, or leave it out");
    }

    /** A repeat may wait behind one frame and be jittered, and must still arrive before the pause runs out. */
    private Optional<String> ofQuanta(String name, Pfc pfc) {
        long neededQuanta = topology.spansAt(name).stream()
                .map(Topology.Span::cable)
                .mapToDouble(cable -> cable.maxWireBytes() + (cable.jitterNs() + 2) / cable.nsPerByte())
                .mapToLong(lateBytes -> (long) Math.ceil(2 * lateBytes / Ethernet.QUANTUM_BYTES))
                .max()
                .orElse(0);
        if (pfc.quanta() >= neededQuanta) {
            return Optional.empty();
        }
        return Optional.of(name + "'s pauses of " + pfc.quanta() + " quanta can run out before they are repeated;"
                + " they need at least " + neededQuanta);
    }

    private Optional<String> ofBuffer(String name, SwitchSpec spec) {
        long reservedBytes = topology.spansAt(name).stream()
                .mapToLong(span -> spec.pfc().reservedBytesFor(span.cable()))
                .sum();
        if (reservedBytes < spec.bufferBytes()) {
            return Optional.empty();
        }
        return Optional.of(name + " needs " + reservedBytes
                + " bytes for the headroom of its ports, but its buffer has " + spec.bufferBytes()
                + "; enlarge the buffer, shorten the links or make fewer priorities lossless");
    }
}
