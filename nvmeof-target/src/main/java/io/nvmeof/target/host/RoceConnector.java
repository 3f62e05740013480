package io.nvmeof.target.host;

import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.raw.RawLink;
import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.rdma.link.udp.UdpLink;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.rdma.loop.Reactor;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens RoCE devices as targets need them. Each end of RoCEv2 needs UDP port 4791, and so an address of its own. */
final class RoceConnector implements QueueLink.Connector {
    private static final int UDP_PORT = 4791;

    /** Stands for whichever address of 127.0.0.0/8 is free. */
    private static final InetAddress ANY_LOOPBACK = InetAddress.ofLiteral("127.0.0.0");

    private final Reactor reactor;
    private final @Nullable InetAddress givenAddress;
    private final UdpOptions udpOptions;
    private final Map<InetAddress, InetAddress> sourceOfTarget = new HashMap<>();
    private final Map<InetAddress, RdmaConnector> connectorOfSource = new HashMap<>();
    private final Map<EthernetPort, RdmaConnector> connectorOfEthernet = new HashMap<>();
    private final List<ConnectionManager> managers = new ArrayList<>();

    RoceConnector(Reactor reactor, @Nullable InetAddress givenAddress, UdpOptions udpOptions) {
        this.reactor = reactor;
        this.givenAddress = givenAddress;
        this.udpOptions = udpOptions;
    }

    @Override
    public QueueLink open(QueueLink.Spec spec, QueueLink.Listener listener) throws IOException {
        InetAddress target = spec.endpoint().address();
        EthernetPort ethernet = spec.endpoint().ethernet();
        RdmaConnector connector = ethernet == null ? overUdp(target) : overEthernet(ethernet, target);
        return connector.open(spec, listener);
    }

    @Override
    public void close() {
        connectorOfSource.values().forEach(RdmaConnector::close);
        connectorOfEthernet.values().forEach(RdmaConnector::close);
        for (ConnectionManager manager : managers) {
            manager.close();
            manager.device().close();
        }
    }

    private RdmaConnector overUdp(InetAddress target) throws IOException {
        InetAddress source = sourceOfTarget.get(target);
        if (source == null) {
            source = chooseSource(target);
            sourceOfTarget.put(target, source);
        }
        RdmaConnector connector = connectorOfSource.get(source);
        if (connector == null) {
            Link link = source.equals(ANY_LOOPBACK) ? bindLoopback(target) : bind(source);
            connector = start(link);
            connectorOfSource.put(source, connector);
        }
        return connector;
    }

    private RdmaConnector overEthernet(EthernetPort ethernet, InetAddress target) throws IOException {
        if (MacAddress.of(Gid.of(target)).isEmpty()) {
            throw new IOException("name the target too, as in roce1://" + ethernet.interfaceName() + "/MAC");
        }
        RdmaConnector connector = connectorOfEthernet.get(ethernet);
        if (connector == null) {
            Link link = RawLink.open(reactor, ethernet, udpOptions.socketBufferBytes());
            if (link.address().equals(Gid.of(target))) {
                link.close();
                throw new IOException("that is the MAC address of " + ethernet.interfaceName() + " itself; give the"
                        + " target's, and this host's interface towards it");
            }
            connector = start(link);
            connectorOfEthernet.put(ethernet, connector);
        }
        return connector;
    }

    private RdmaConnector start(Link link) {
        ConnectionManager manager = new ConnectionManager(SoftDevice.open(reactor, link));
        managers.add(manager);
        return new RdmaConnector(manager);
    }

    private InetAddress chooseSource(InetAddress target) throws IOException {
        if (target.isAnyLocalAddress() || target.isMulticastAddress()) {
            throw new IOException("that is not the address of one host; name the target's own");
        }
        if (givenAddress != null) {
            if (givenAddress.equals(target)) {
                throw new IOException("both ends of RoCEv2 need UDP port 4791, so they cannot share an address;"
                        + " give another local address, or none");
            }
            if (givenAddress.isAnyLocalAddress()) {
                throw new IOException("the local address cannot be a wildcard");
            }
            return givenAddress;
        }
        if (!target.isLoopbackAddress() && NetworkInterface.getByInetAddress(target) == null) {
            return routeSource(target);
        }
        if (target instanceof Inet4Address) {
            return ANY_LOOPBACK;
        }
        throw new IOException("both ends of RoCEv2 need UDP port 4791, and IPv6 has no spare loopback address;"
                + " use 127.0.0.1 or tcp://, or give a second local address");
    }

    /** Connecting a UDP socket looks up the route and sends nothing. */
    private static InetAddress routeSource(InetAddress target) throws IOException {
        try (DatagramSocket probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(target, UDP_PORT));
            return probe.getLocalAddress();
        }
    }

    private Link bind(InetAddress source) throws IOException {
        try {
            return UdpLink.open(reactor, source, udpOptions);
        } catch (BindException e) {
            throw new IOException(
                    "UDP port 4791 of the local address " + Gid.of(source) + " is held by Soft-RoCE, a target or"
                            + " another initiator; give another local address, or use tcp://",
                    e);
        }
    }

    private Link bindLoopback(InetAddress target) throws IOException {
        BindException last = null;
        for (int attempt = 0; attempt < Loopback.ATTEMPTS; attempt++) {
            InetAddress candidate = Loopback.randomAddress();
            try {
                if (!candidate.equals(target)) {
                    return UdpLink.open(reactor, candidate, udpOptions);
                }
            } catch (BindException e) {
                last = e;
            }
        }
        throw new IOException(
                "no loopback address has UDP port 4791 free: Soft-RoCE, or a target on a wildcard address, holds it on"
                        + " all of them; let the target listen on one address, or use tcp://",
                last);
    }
}
