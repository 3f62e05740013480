package io.nvmeof.target.lab.traffic;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Reth;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How long things take in a fabric that carries nothing else. Of the shortest paths, it takes the quickest. */
public final class IdlePaths {
    /** The cables of a path, summed. */
    private record Path(int hops, long delayNs, double nsPerByte, double slowestNsPerByte) {
        static final Path EMPTY = new Path(0, 0, 0, 0);

        Path plus(CableSpec cable) {
            return new Path(
                    hops + 1,
                    delayNs + cable.delayNs(),
                    nsPerByte + cable.nsPerByte(),
                    Math.max(slowestNsPerByte, cable.nsPerByte()));
        }

        /** Each hop stores the first frame whole, and the slowest sets the pace of the rest. */
        double roundTripNs(long firstBytes, long laterBytes, int ackBytes) {
            return 2 * delayNs + (firstBytes + ackBytes) * nsPerByte + laterBytes * slowestNsPerByte;
        }

        double fullRoundTripNs() {
            return roundTripNs(PathMtu.MTU_4096.bytes(), 0, 0);
        }
    }

    private final Topology topology;

    /** By the node next to the sender, which many senders share. */
    private final Map<String, Map<String, Path>> pathsFrom = new HashMap<>();

    private double longestRoundTripNs;

    public IdlePaths(Topology topology) {
        this.topology = topology;
    }

    /** Of a full packet and its ACK, between any two adapters. */
    public Duration longestRoundTrip() {
        if (longestRoundTripNs == 0) {
            longestRoundTripNs = 1;
            for (String from : topology.adapters().keySet()) {
                for (String to : topology.adapters().keySet()) {
                    if (!from.equals(to) && pathsBeyond(from).containsKey(to)) {
                        longestRoundTripNs = Math.max(
                                longestRoundTripNs,
                                flowNs(from, to, topology.pathMtu(from, to).bytes()));
                    }
                }
            }
        }
        return Duration.ofNanos(Math.round(longestRoundTripNs));
    }

    /** Of the shortest packet and its ACK, between two adapters that have a path. */
    public double roundTripNs(String from, String to) {
        return flowNs(from, to, 1);
    }

    /** From the start of a flow to its last ACK. */
    double flowNs(String from, String to, long sizeBytes) {
        Framing framing = requireNonNull(topology.adapters().get(from));
        int mtuBytes = topology.pathMtu(from, to).bytes();
        long packets = Math.ceilDiv(sizeBytes, mtuBytes);
        long writes = Math.ceilDiv(sizeBytes, Station.BUFFER_BYTES);
        long allBytes = sizeBytes + packets * wireBytes(framing, Bth.LENGTH) + writes * Reth.LENGTH + Integer.BYTES;
        long firstBytes = packets == 1 ? allBytes : wireBytes(framing, Bth.LENGTH + Reth.LENGTH) + mtuBytes;
        return requireNonNull(pathsBeyond(from).get(to))
                .plus(topology.cableOf(from))
                .roundTripNs(firstBytes, allBytes - firstBytes, wireBytes(framing, Bth.LENGTH + Aeth.LENGTH));
    }

    /** What a frame with these transport headers takes on the wire, besides its payload. */
    private static int wireBytes(Framing framing, int headerBytes) {
        return framing.networkBytes(headerBytes, 0)
                + Ethernet.HEADER_AND_FCS_BYTES
                + (framing.tagged() ? Ethernet.TAG_BYTES : 0)
                + Ethernet.SPACING_BYTES;
    }

    private Map<String, Path> pathsBeyond(String adapter) {
        return pathsFrom.computeIfAbsent(topology.spansAt(adapter).getFirst().otherEnd(adapter), this::search);
    }

    private Map<String, Path> search(String start) {
        Map<String, Path> paths = new HashMap<>(Map.of(start, Path.EMPTY));
        ArrayDeque<String> frontier = new ArrayDeque<>(List.of(start));
        while (!frontier.isEmpty()) {
            String node = frontier.remove();
            for (Topology.Span span : topology.spansAt(node)) {
                String neighbour = span.otherEnd(node);
                Path path = requireNonNull(paths.get(node)).plus(span.cable());
                Path known = paths.putIfAbsent(neighbour, path);
                if (known == null) {
                    frontier.add(neighbour);
                } else if (known.hops() == path.hops() && path.fullRoundTripNs() < known.fullRoundTripNs()) {
                    paths.put(neighbour, path);
                }
            }
        }
        return paths;
    }
}
