package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.verbs.ManagementPort;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.RdmaDevice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Listens for and makes connections on one device. It belongs to the device's loop. */
public final class ConnectionManager implements AutoCloseable {
    /** Open, half-open and closing together. Requests past it are refused. */
    public static final int MAX_CONNECTIONS = 16_384;

    private static final int DATAGRAMS_PER_TURN = 16;
    private static final int MAX_PORT = 0xFFFF;

    private final Map<Integer, ConnectionListener> listeners = new HashMap<>();
    private final ManagementPort.Handler onDatagram = this::onDatagram;
    private final RdmaDevice device;
    private final Switchboard switchboard;
    private final Task task;
    private BiConsumer<Gid, String> refusalObserver = (_, _) -> {};

    public ConnectionManager(RdmaDevice device) {
        this(device, new SplittableRandom());
    }

    public ConnectionManager(RdmaDevice device, RandomGenerator random) {
        this(device, random, random::nextInt);
    }

    /** For repeatable tests: the generator picks identifiers, and the supplier each connection's first PSN. */
    public ConnectionManager(RdmaDevice device, RandomGenerator random, IntSupplier startingPsns) {
        this.device = device;
        switchboard = new Switchboard(device, random, startingPsns);
        task = _ -> device.managementPort().poll(onDatagram, DATAGRAMS_PER_TURN);
        device.loop().add(task);
    }

    public RdmaDevice device() {
        return device;
    }

    /** Takes the requests for a port. Such ports are the connection manager's own, and unrelated to UDP's. */
    public void listen(int port, ConnectionListener listener) {
        if (listeners.putIfAbsent(checkPort(port), listener) != null) {
            throw new IllegalStateException("port " + port + " already has a listener");
        }
    }

    /** Refuses further requests for the port. Its connections stay. */
    public void stopListening(int port) {
        listeners.remove(port);
    }

    /** Tells who was refused before any listener was asked, and why. */
    public void observeRefusals(BiConsumer<Gid, String> observer) {
        refusalObserver = observer;
    }

    /** Starts to connect a queue pair that is in its first state. The handler hears the outcome. */
    public Connection connect(
            Gid remote, int port, QueuePair queuePair, ConnectOptions options, ConnectionHandler handler) {
        Gid local = device.address();
        if (local.toInetAddress().isAnyLocalAddress() || local.isIpv4() != remote.isIpv4()) {
            throw new IllegalArgumentException("a device at " + local + " cannot connect to " + remote);
        }
        PathMtu routeMtu = device.pathMtu(remote);
        PathMtu mtu = routeMtu.bytes() < options.maxMtu().bytes() ? routeMtu : options.maxMtu();
        Connection connection = new Connection(switchboard, new Route(local, remote), queuePair, mtu, handler);
        connection.request(checkPort(port), options);
        return connection;
    }

    /** How each open connection that was accepted here began. */
    public List<Handshake> handshakes() {
        return switchboard.connections().stream()
                .flatMap(connection -> connection.handshake().stream())
                .toList();
    }

    /** Open, half-open and closing together. One stays closing until its peer has answered, or for a few seconds. */
    public int connectionCount() {
        return switchboard.connectionCount();
    }

    /** Disconnects everything, telling each peer once. */
    @Override
    public void close() {
        listeners.clear();
        for (Connection connection : switchboard.connections()) {
            connection.disconnect();
            connection.drop(CloseReason.of(CloseReason.Kind.LOCAL, "the connection manager was closed"));
        }
        device.loop().remove(task);
    }

    private void onDatagram(Gid local, Gid remote, DirectBuffer bytes) {
        Mad mad = new Mad(bytes);
        int attribute = mad.attribute();
        if (!mad.isConnectionManagement() || attribute < Mad.REQUEST || attribute > Mad.DISCONNECT_REPLY) {
            device.counters().increment(Counter.DROP_BAD_MANAGEMENT);
            return;
        }
        Route route = new Route(local, remote);
        if (attribute == Mad.DISCONNECT_REQUEST) {
            // Also for a connection that is unknown, as after a restart: the peer would wait a minute otherwise.
            switchboard.send(route, mad.answer(Mad.DISCONNECT_REPLY));
        }
        Connection connection = switchboard.find(remote, mad);
        if (connection != null) {
            connection.onMessage(mad);
        } else if (attribute == Mad.REQUEST) {
            onRequest(route, mad);
        } else if (attribute == Mad.REPLY) {
            switchboard.send(route, new RejectMessage(RejectMessage.UNKNOWN_CONNECTION).answering(mad));
        } else {
            device.counters().increment(Counter.DUPLICATES);
        }
    }

    private void onRequest(Route route, Mad mad) {
        RequestMessage message = RequestMessage.decode(mad);
        ConnectionListener listener = listeners.get(message.port());
        PathMtu mtu = PathMtu.ofCode(message.mtuCode()).orElse(null);
        if (message.port() == RequestMessage.NO_PORT) {
            refuse(route, mad, RejectMessage.NO_LISTENER, "it asked for a service outside the RDMA CM's TCP ports");
        } else if (listener == null) {
            refuse(route, mad, RejectMessage.NO_LISTENER, "nothing listens on port " + message.port());
        } else if (!message.reliableConnected()) {
            refuse(route, mad, RejectMessage.BAD_TRANSPORT, "it asked for a transport that is not reliable-connected");
        } else if (switchboard.connectionCount() >= MAX_CONNECTIONS) {
            refuse(
                    route,
                    mad,
                    RejectMessage.NO_RESOURCES,
                    "the limit of " + MAX_CONNECTIONS + " connections is reached");
        } else if (mtu == null) {
            refuse(route, mad, RejectMessage.BAD_MTU, "it asked for an unknown path MTU");
        } else if (mtu.bytes() > device.pathMtu(route.remote()).bytes()) {
            refuse(
                    route,
                    mad,
                    RejectMessage.BAD_MTU,
                    "it asked for a path MTU of " + mtu.bytes() + ", which the route to it does not carry;"
                            + " give both ends the same interface MTU");
        } else {
            dropStale(route.remote(), message.queuePair());
            offer(listener, new ConnectionRequest(switchboard, route, mad, message, mtu));
        }
    }

    /** A peer that uses a queue pair number again has lost the old connection, most likely in a reboot. */
    private void dropStale(Gid remote, int remoteQueuePair) {
        Connection stale = switchboard.findByQueuePair(remote, remoteQueuePair);
        if (stale != null) {
            stale.drop(
                    CloseReason.of(CloseReason.Kind.FAILED, "the peer has reused its queue pair, as after a reboot"));
        }
    }

    private static void offer(ConnectionListener listener, ConnectionRequest request) {
        try {
            listener.onRequest(request);
        } finally {
            if (!request.isAnswered()) {
                request.reject(new UnsafeBuffer(new byte[0]));
            }
        }
    }

    private void refuse(Route route, Mad request, int reason, String cause) {
        switchboard.send(route, new RejectMessage(reason).answering(request));
        refusalObserver.accept(route.remote(), cause);
    }

    private static int checkPort(int port) {
        if (port < 1 || port > MAX_PORT) {
            throw new IllegalArgumentException("a port goes from 1 to 65535, not " + port);
        }
        return port;
    }
}
