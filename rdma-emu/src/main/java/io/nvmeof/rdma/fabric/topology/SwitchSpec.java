package io.nvmeof.rdma.fabric.topology;

/**
 * A store-and-forward switch.
 *
 * @param router whether it forwards only IP, and so no RoCEv1
 * @param bufferBytes shared by all ports, once their headroom has been set aside
 * @param alpha a lossy queue may hold this many times what is still free
 */
public record SwitchSpec(boolean router, long bufferBytes, double alpha, Qos qos, Pfc pfc, Ecn ecn) {}
