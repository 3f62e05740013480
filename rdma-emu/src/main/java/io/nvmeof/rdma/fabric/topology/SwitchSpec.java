package io.nvmeof.rdma.fabric.topology;

import java.util.Map;

/**
 * A store-and-forward switch.
 *
 * @param router whether it forwards only IP, and so no RoCEv1
 * @param bufferBytes shared by all ports, once their headroom has been set aside
 * @param specialPorts those that differ from the usual one, by the node that they lead to
 */
public record SwitchSpec(
        boolean router, long bufferBytes, Balancing balancing, PortSpec usualPort, Map<String, PortSpec> specialPorts) {
    public SwitchSpec {
        specialPorts = Map.copyOf(specialPorts);
    }

    /** A switch that hashes, and whose ports are all alike. */
    public SwitchSpec(boolean router, long bufferBytes, PortSpec port) {
        this(router, bufferBytes, Balancing.BY_HASH, port, Map.of());
    }

    public PortSpec portTo(String neighbour) {
        return specialPorts.getOrDefault(neighbour, usualPort);
    }
}
