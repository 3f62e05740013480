package io.nvmeof.target.runtime;

import io.nvmeof.rdma.link.raw.EthernetPort;
import io.nvmeof.rdma.link.raw.MacAddress;
import io.nvmeof.rdma.link.raw.RawLink;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;

/** Listens for RoCEv1. A packet socket has no shards, so one reactor serves each interface and VLAN. */
final class RoceV1Listeners {
    private RoceV1Listeners() {}

    /** Serves endpoints that are all on this Ethernet port. */
    static Listener open(
            ControlPlane control, Worker worker, EthernetPort ethernet, List<Endpoint> endpoints, int socketBufferBytes)
            throws IOException {
        RawLink link = RawLink.open(worker.reactor(), ethernet, socketBufferBytes);
        InetAddress own = link.address().toInetAddress();
        for (Endpoint endpoint : endpoints) {
            if (!endpoint.address().isAnyLocalAddress() && !endpoint.address().equals(own)) {
                link.close();
                throw new IOException(
                        "cannot listen on " + endpoint + ": the MAC address of " + ethernet.interfaceName() + " is "
                                + MacAddress.of(link.address()).orElseThrow() + "; leave it out of the URL");
            }
        }
        List<Port> ports = endpoints.stream()
                .map(endpoint -> endpoint.withAddress(own))
                .distinct()
                .map(endpoint -> control.newPort(endpoint, false))
                .toList();
        return new RdmaListener(ports, List.of(worker), List.of(link));
    }
}
