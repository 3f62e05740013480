package io.nvmeof.target.server.subsystem;

import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.spec.Endpoint;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Another discovery service that the discovery log points to.
 *
 * @param remotePortId the ID of the port that is referred to
 * @param shownOnPorts the IDs of the ports whose hosts are told of it, or null for all
 */
public record Referral(
        Endpoint endpoint, int remotePortId, @Nullable Set<Integer> shownOnPorts) {
    public Referral {
        shownOnPorts = shownOnPorts == null ? null : Set.copyOf(shownOnPorts);
    }

    boolean isShownOn(Port port) {
        return shownOnPorts == null || shownOnPorts.contains(port.id());
    }
}
