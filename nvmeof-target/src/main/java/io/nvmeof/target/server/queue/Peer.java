package io.nvmeof.target.server.queue;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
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
        if (port.endpoint().isRoceV1()) {
            return MacAddress.of(Gid.of(address)).orElseThrow() + " over roce1";
        }
        Endpoint endpoint = new Endpoint(port.endpoint().transport(), address, 0);
        return endpoint.addressText() + " over " + endpoint.transport().scheme();
    }
}
