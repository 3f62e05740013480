package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.loop.VirtualTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Where a real device and its real peers attach to one {@link Fabric}. It is used on that fabric's thread. */
public final class RealEnds {
    private final Map<String, Edge> edges = new HashMap<>();
    private final Map<Gid, Edge> byAddress = new HashMap<>();
    private final Map<Edge, PathMtu> pathMtus = new HashMap<>();
    private final Fabric fabric;
    private final Topology topology;
    private final String ownAdapter;
    private final int usualDscp;
    private @Nullable Edge ofOthers;

    final VirtualTime time;
    final Edge own;

    /**
     * Puts the real device at an adapter.
     *
     * @param usualDscp what packets are given that come with a DSCP of zero
     */
    public RealEnds(
            VirtualTime time,
            Fabric fabric,
            Topology topology,
            String adapter,
            @Nullable CongestionControl control,
            int usualDscp) {
        this.time = time;
        this.fabric = fabric;
        this.topology = topology;
        this.usualDscp = usualDscp;
        ownAdapter = adapter;
        own = addEdge(adapter, control);
    }

    /** Puts the peers with these addresses at an adapter or, given none, all that have no other place. */
    public void addPeers(String adapter, List<Gid> addresses, @Nullable CongestionControl control) {
        Edge edge = addEdge(adapter, control);
        pathMtus.put(edge, topology.pathMtu(adapter, ownAdapter));
        addresses.forEach(address -> byAddress.put(address, edge));
        if (addresses.isEmpty()) {
            ofOthers = edge;
        }
    }

    /** What waits at an adapter of a real end. */
    public long queuedBytes(String adapter) {
        return requireNonNull(edges.get(adapter)).queuedBytes();
    }

    /** The CNPs that the adapters of the real ends have sent. */
    public long notificationCount() {
        return edges.values().stream().mapToLong(Edge::notificationCount).sum();
    }

    /** The watcher gets the name of a real end's adapter, and each PFC frame that it receives. */
    void showPfcFramesTo(BiConsumer<String, Packet> watcher) {
        edges.keySet().forEach(name -> fabric.nic(name).showPfcFramesTo(frame -> watcher.accept(name, frame)));
    }

    /** Null for a peer that is outside the fabric. */
    @Nullable
    Edge edgeOf(long addressHigh, long addressLow) {
        return byAddress.isEmpty() ? ofOthers : byAddress.getOrDefault(new Gid(addressHigh, addressLow), ofOthers);
    }

    PathMtu pathMtu(Edge peer) {
        return requireNonNull(pathMtus.get(peer));
    }

    private Edge addEdge(String adapter, @Nullable CongestionControl control) {
        Edge edge = new Edge(fabric.nic(adapter), control, usualDscp);
        edges.put(adapter, edge);
        return edge;
    }
}
