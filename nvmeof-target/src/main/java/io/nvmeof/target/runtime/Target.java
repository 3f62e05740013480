package io.nvmeof.target.runtime;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.link.raw.EthernetPort;
import io.nvmeof.rdma.link.udp.UdpLink;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.control.Identities;
import io.nvmeof.target.core.Limits;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A target with its own threads and sockets. {@link #open} it, add subsystems, then {@link #start} it: a host that is
 * reconnecting must never find the target listening without its subsystem, or it gives up for good.
 */
public final class Target implements AutoCloseable {
    /** Where a device from {@link #newInProcessHost} reaches the target. */
    public static final Endpoint IN_PROCESS = InProcessNetwork.ENDPOINT;

    private final Reactor controlLoop = Reactor.start("nvmeof-control", Duration.ZERO);
    private final ControlPlane control;
    private final List<Worker> workers = new ArrayList<>();
    private final List<Listener> listeners = new ArrayList<>();
    private final List<Port> ports = new ArrayList<>();
    private final List<BlockDevice> devices = new ArrayList<>();
    private @Nullable InProcessNetwork inProcess;
    private boolean started;
    private boolean closed;

    private Target(int reactorCount) {
        Executor blockingWork = Thread.ofPlatform().name("nvmeof-control-io").daemon()::start;
        control = controlLoop.call(() -> new ControlPlane(controlLoop, Limits.DEFAULT, blockingWork));
        for (int i = 0; i < reactorCount; i++) {
            int index = i;
            Reactor reactor = Reactor.start("nvmeof-reactor-" + index);
            workers.add(new Worker(reactor, reactor.call(() -> control.newProcessor(reactor, index))));
        }
    }

    /**
     * Binds every endpoint, but admits no host yet.
     *
     * @throws IOException with a message for the user, if an endpoint cannot be bound
     */
    public static Target open(TargetOptions options) throws IOException {
        Target target = new Target(options.reactors());
        try {
            target.bind(options);
            return target;
        } catch (IOException | RuntimeException failure) {
            target.close();
            throw failure;
        }
    }

    /** The NQN that {@code serve} gives a subsystem whose first namespace is this device. */
    public static String defaultNqn(BlockDevice first) {
        return Identities.defaultNqn(first.identity());
    }

    /** Offers the devices as namespaces, numbered from 1. The target closes them when it is closed. */
    public synchronized void addSubsystem(String nqn, List<BlockDevice> namespaces) {
        controlLoop.await(() -> control.addSubsystem(nqn, namespaces));
        devices.addAll(namespaces);
    }

    /** Admits hosts from now on. */
    public synchronized void start() {
        if (started || closed) {
            throw new IllegalStateException("a target starts only once");
        }
        started = true;
        controlLoop.await(() -> ports.forEach(control::announce));
        listeners.forEach(Listener::start);
    }

    /** Where hosts reach the subsystems, with the real number for any port that was given as zero. */
    public synchronized List<Endpoint> endpoints() {
        return ports.stream()
                .filter(port -> !port.discoveryOnly())
                .map(Port::endpoint)
                .toList();
    }

    /**
     * Makes an RDMA device on the first reactor, from which an initiator reaches {@link #IN_PROCESS} with no socket.
     * Close that initiator before the target.
     */
    public synchronized ConnectionManager newInProcessHost() {
        if (!started || closed) {
            throw new IllegalStateException("the target is not running");
        }
        if (inProcess == null) {
            inProcess = new InProcessNetwork(workers.getFirst(), control.newPort(IN_PROCESS, false));
            listeners.add(inProcess.listener());
            inProcess.listener().start();
        }
        return inProcess.newHost();
    }

    /**
     * Disconnects every host, waits for their commands, then flushes and closes the devices.
     *
     * @throws IOException if written data may not have reached the storage
     */
    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        listeners.forEach(Listener::stop);
        for (Worker worker : workers) {
            worker.reactor().call(worker.processor()::close).join();
        }
        listeners.forEach(Listener::close);
        // The control loop and the reactors post to each other, so both must have nothing left to say.
        controlLoop.await(() -> {});
        workers.forEach(worker -> worker.reactor().close());
        controlLoop.close();
        closeDevices();
    }

    private void bind(TargetOptions options) throws IOException {
        Map<InetAddress, List<Port>> rdmaPorts = new LinkedHashMap<>();
        Map<EthernetPort, List<Endpoint>> rawEndpoints = new LinkedHashMap<>();
        List<Endpoint> tcpEndpoints = new ArrayList<>();
        for (Endpoint endpoint : new LinkedHashSet<>(options.endpoints())) {
            if (endpoint.transport() == Transport.TCP) {
                tcpEndpoints.add(endpoint);
                continue;
            }
            // RDMA's port numbers belong to the address's one target, so the usual one is always free.
            Endpoint numbered = endpoint.port() == 0 ? endpoint.withPort(Endpoint.DEFAULT_PORT) : endpoint;
            EthernetPort ethernet = endpoint.ethernet();
            if (ethernet != null) {
                rawEndpoints.computeIfAbsent(ethernet, _ -> new ArrayList<>()).add(numbered);
                continue;
            }
            rdmaPorts
                    .computeIfAbsent(endpoint.address(), _ -> new ArrayList<>())
                    .add(control.newPort(numbered, false));
        }
        List<Reactor> reactors = workers.stream().map(Worker::reactor).toList();
        for (Map.Entry<InetAddress, List<Port>> entry : rdmaPorts.entrySet()) {
            add(new RdmaListener(
                    entry.getValue(), workers, UdpLink.openShared(reactors, entry.getKey(), options.udp())));
        }
        for (Map.Entry<EthernetPort, List<Endpoint>> entry : rawEndpoints.entrySet()) {
            Worker worker = workers.get(listeners.size() % workers.size());
            add(RoceV1Listeners.open(
                    control,
                    worker,
                    entry.getKey(),
                    entry.getValue(),
                    options.udp().socketBufferBytes()));
        }
        if (!tcpEndpoints.isEmpty()) {
            add(TcpListener.open(control, workers, tcpEndpoints));
        }
    }

    private void add(Listener listener) {
        listeners.add(listener);
        ports.addAll(listener.ports());
    }

    private void closeDevices() throws IOException {
        IOException first = null;
        for (BlockDevice device : devices) {
            try {
                device.close();
            } catch (IOException failure) {
                first = first == null ? failure : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
