package io.nvmeof.target.control;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.core.Limits;
import io.nvmeof.target.core.Peer;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Everything that the target offers. */
public final class Registry {
    private final Map<String, Subsystem> subsystems = new LinkedHashMap<>();
    private final List<Port> ports = new ArrayList<>();
    private final Subsystem discovery = new Subsystem(Nqn.DISCOVERY, "", List.of());
    private final Loop loop;
    private final Limits limits;
    private final Flusher flusher;
    private final long startNs;
    private long generation;

    /** Call it on the control loop. */
    public Registry(Loop loop, Limits limits) {
        this.loop = loop;
        this.limits = limits;
        flusher = new Flusher(loop);
        startNs = loop.nowNs();
    }

    /** The control loop. Any thread may ask. */
    public Loop loop() {
        return loop;
    }

    /** Any thread may ask. */
    public Limits limits() {
        return limits;
    }

    public Duration uptime() {
        return Duration.ofNanos(loop.nowNs() - startNs);
    }

    public void add(Subsystem subsystem) {
        if (subsystem.isDiscovery() || subsystems.putIfAbsent(subsystem.nqn(), subsystem) != null) {
            throw new IllegalArgumentException("the NQN " + Nqn.printable(subsystem.nqn()) + " is taken");
        }
        generation++;
    }

    /** Lists a port in the discovery log. */
    public void add(Port port) {
        ports.add(port);
        generation++;
    }

    /** The subsystem that a host reaches under this name through this port, if any. */
    public @Nullable Subsystem find(String nqn, Port port) {
        if (nqn.equals(Nqn.DISCOVERY)) {
            return discovery;
        }
        return port.discoveryOnly() ? null : subsystems.get(nqn);
    }

    /** Rises whenever the discovery log changes. */
    public long generation() {
        return generation;
    }

    /** What discovery tells this peer: every subsystem on every port that it may be able to reach, its own first. */
    public List<DiscoveryEntry> discoveryEntries(Peer peer) {
        Set<Port> candidates = new LinkedHashSet<>(List.of(peer.port()));
        candidates.addAll(ports);
        List<DiscoveryEntry> entries = new ArrayList<>();
        for (Port port : candidates) {
            Endpoint endpoint = asSeenBy(peer, port);
            if (endpoint == null) {
                continue;
            }
            for (String nqn : subsystems.keySet()) {
                entries.add(DiscoveryEntry.of(
                        endpoint, DiscoveryEntry.SUBTYPE_NVM, DiscoveryEntry.FLOW_CONTROL_OPTIONAL, port.id(), nqn));
            }
        }
        return entries;
    }

    Flusher flusher() {
        return flusher;
    }

    private static @Nullable Endpoint asSeenBy(Peer peer, Port port) {
        Endpoint endpoint = port.endpoint();
        InetAddress address = endpoint.address();
        if (port.discoveryOnly()
                || (address.isLoopbackAddress() && !peer.reached().isLoopbackAddress())) {
            return null;
        }
        if (!address.isAnyLocalAddress()) {
            return endpoint;
        }
        boolean sameFamily = (address instanceof Inet4Address) == (peer.reached() instanceof Inet4Address);
        return sameFamily ? new Endpoint(endpoint.transport(), peer.reached(), endpoint.port()) : null;
    }
}
