package io.nvmeof.target.app.config;

import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.server.model.Limits;

/** What is fixed for as long as a target runs. */
public record ProcessConfig(int reactors, UdpOptions udp, Limits limits, ApiConfig api) {
    public static final int MAX_REACTORS = 64;
    public static final ProcessConfig DEFAULT = new ProcessConfig(1, UdpOptions.DEFAULT, Limits.DEFAULT, ApiConfig.OFF);

    public ProcessConfig {
        if (reactors < 1 || reactors > MAX_REACTORS) {
            throw new IllegalArgumentException("a target has 1 to " + MAX_REACTORS + " reactors, not " + reactors);
        }
        limits = limits.checkedFor(reactors);
    }
}
