package io.nvmeof.rdma.fabric.topology;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Reth;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what cannot work in a topology, without running it. */
final class Diagnosis {
    private final Topology topology;
    private final Routes routes;

    Diagnosis(Topology topology) {
        this.topology = topology;
        routes = new Routes(topology, Set.of());
    }

    List<String> ofSwitch(String name) {
        List<Topology.Span> lossless = topology.spansAt(name).stream()
                .filter(span -> pfcOf(name, span).priorities() != 0)
                .toList();
        return Stream.of(ofHeadroom(name, lossless), ofQuanta(name, lossless), ofBuffer(name))
                .flatMap(Optional::stream)
                .toList();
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

    private Optional<String> ofHeadroom(String name, List<Topology.Span> spans) {
        return spans.stream()
                .filter(span -> pfcOf(name, span).headroomBytesFor(span.cable())
                        < span.cable().neededHeadroomBytes())
                .max(Comparator.comparingLong(span -> span.cable().neededHeadroomBytes()))
                .map(span ->
                        name + " has too little headroom, " + pfcOf(name, span).headroomBytes() + " bytes: "
                                + span.cable().neededHeadroomBytes() + " can still arrive from " + span.otherEnd(name)
                                + " after a pause is called for; raise the headroom to that, or leave it out");
    }

    private Optional<String> ofQuanta(String name, List<Topology.Span> spans) {
        return spans.stream()
                .filter(span -> pfcOf(name, span).quanta() < neededQuanta(span.cable()))
                .max(Comparator.comparingLong(span -> neededQuanta(span.cable())))
                .map(span -> name + "'s pauses of " + pfcOf(name, span).quanta()
                        + " quanta can run out before they are repeated; they need at least "
                        + neededQuanta(span.cable()));
    }

    /** A repeat may wait behind one frame and be jittered, and must still arrive before the pause runs out. */
    private static long neededQuanta(CableSpec cable) {
        double lateBytes = cable.maxWireBytes() + (cable.jitterNs() + 2) / cable.nsPerByte();
        return (long) Math.ceil(2 * lateBytes / Ethernet.QUANTUM_BYTES);
    }

    private Optional<String> ofBuffer(String name) {
        long reservedBytes = topology.reservedBytes(name);
        long bufferBytes = requireNonNull(topology.switches().get(name)).bufferBytes();
        if (reservedBytes < bufferBytes) {
            return Optional.empty();
        }
        return Optional.of(name + " needs " + reservedBytes
                + " bytes for the headroom of its ports, but its buffer has " + bufferBytes
                + "; enlarge the buffer, shorten the links or make fewer priorities lossless");
    }

    private Pfc pfcOf(String name, Topology.Span span) {
        return topology.portOf(name, span).pfc();
    }
}
