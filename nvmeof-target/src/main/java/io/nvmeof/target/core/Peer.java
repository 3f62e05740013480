package io.nvmeof.target.core;

import io.nvmeof.target.spec.Endpoint;
import java.net.InetAddress;

/**
 * Where a queue comes from.
 *
 * @param reached the address that the host connected to, which a wildcard port does not tell
 */
public record Peer(Port port, InetAddress reached, InetAddress address) {
    @Override
    public String toString() {
        Endpoint endpoint = new Endpoint(port.endpoint().transport(), address, 0);
        return endpoint.addressText() + " over " + endpoint.transport().scheme();
    }
}
