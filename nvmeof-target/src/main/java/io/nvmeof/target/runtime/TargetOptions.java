package io.nvmeof.target.runtime;

import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.config.ProcessConfig;
import io.nvmeof.target.spec.Endpoint;
import java.util.List;

/**
 * How a {@link Target} runs. Immutable: start from {@link #defaults} and add to it.
 */
public final class TargetOptions {
    public static final int MAX_REACTORS = ProcessConfig.MAX_REACTORS;

    private final List<Endpoint> endpoints;
    private final int reactors;
    private final UdpOptions udp;

    private TargetOptions(List<Endpoint> endpoints, int reactors, UdpOptions udp) {
        this.endpoints = List.copyOf(endpoints);
        this.reactors = reactors;
        this.udp = udp;
    }

    /** One reactor, and no listener: such a target is reached only in-process. */
    public static TargetOptions defaults() {
        return new TargetOptions(List.of(), 1, UdpOptions.DEFAULT);
    }

    public TargetOptions withEndpoints(List<Endpoint> newEndpoints) {
        return new TargetOptions(newEndpoints, reactors, udp);
    }

    /** How many threads serve queues. */
    public TargetOptions withReactors(int count) {
        if (count < 1 || count > MAX_REACTORS) {
            throw new IllegalArgumentException("a target has 1 to " + MAX_REACTORS + " reactors, not " + count);
        }
        return new TargetOptions(endpoints, count, udp);
    }

    public TargetOptions withUdp(UdpOptions newUdp) {
        return new TargetOptions(endpoints, reactors, newUdp);
    }

    List<Endpoint> endpoints() {
        return endpoints;
    }

    int reactors() {
        return reactors;
    }

    UdpOptions udp() {
        return udp;
    }
}
