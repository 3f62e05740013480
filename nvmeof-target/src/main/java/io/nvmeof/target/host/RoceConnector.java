package io.nvmeof.target.host;

import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.raw.RawLink;
import io.nvmeof.rdma.link.udp.SourceAddress;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.rdma.loop.Reactor;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens RoCE devices as targets need them. Each end of RoCEv2 needs UDP port 4791, and so an address of its own. */
final class RoceConnector implements QueueLink.Connector {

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
        try {
            RdmaConnector connector = ethernet == null ? overUdp(target) : overEthernet(ethernet, target);
            return connector.open(spec, listener);
        } catch (BindException taken) {
            throw new IOException(taken.getMessage() + ", or use tcp://", taken);
        }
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
            source = SourceAddress.choose(target, givenAddress);
            sourceOfTarget.put(target, source);
        }
        RdmaConnector connector = connectorOfSource.get(source);
        if (connector == null) {
            connector = start(SourceAddress.open(reactor, source, target, udpOptions));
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
}
