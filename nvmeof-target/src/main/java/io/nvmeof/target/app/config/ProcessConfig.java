package io.nvmeof.target.app.config;

import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.server.model.Limits;
import org.jspecify.annotations.Nullable;

/**
 * What is fixed for as long as a target runs.
 *
 * @param chosenReactors null to follow the machine
 */
public record ProcessConfig(@Nullable Integer chosenReactors, UdpOptions udp, Limits limits, ApiConfig api) {
    public static final int MAX_REACTORS = 64;
    public static final ProcessConfig DEFAULT =
            new ProcessConfig(null, UdpOptions.DEFAULT, Limits.DEFAULT, ApiConfig.OFF);

    public ProcessConfig {
        if (chosenReactors != null && (chosenReactors < 1 || chosenReactors > MAX_REACTORS)) {
            throw new IllegalArgumentException(
                    "a target has 1 to " + MAX_REACTORS + " reactors, not " + chosenReactors);
        }
        limits = limits.checkedFor(chosenReactors);
    }

    public int reactors() {
        return limits.reactors(chosenReactors);
    }

    /** Whether a target that runs with these settings also runs with the others. */
    public boolean meansSameAs(ProcessConfig other) {
        return reactors() == other.reactors()
                && udp.equals(other.udp)
                && limits.equals(other.limits)
                && api.equals(other.api);
    }
}
