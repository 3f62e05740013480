package io.nvmeof.target.host;

import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The host's end: one loop, and any number of controllers on it. */
public final class Initiator implements AutoCloseable {
    static final String CLOSED = "the initiator was closed";

    private final Runner runner;
    private final QueueLink.Connector rdma;
    private final QueueLink.Connector tcp;
    private final @Nullable Reactor ownReactor;
    private final Set<Supplier<CompletableFuture<Boolean>>> closers = new LinkedHashSet<>();
    private @Nullable CompletableFuture<Boolean> closing;

    private Initiator(Runner runner, QueueLink.Connector rdma, @Nullable Reactor ownReactor) {
        this.runner = runner;
        this.rdma = rdma;
        this.ownReactor = ownReactor;
        tcp = new TcpConnector(runner.loop());
    }

    /** Starts a thread that reaches targets over sockets. For RoCEv2 it picks its own address. */
    public static Initiator open() {
        return open(null, UdpOptions.DEFAULT);
    }

    /** The same, with RoCEv2's socket set up as given and, unless that is null, bound to {@code roceAddress}. */
    public static Initiator open(@Nullable InetAddress roceAddress, UdpOptions udpOptions) {
        return open(roceAddress, udpOptions, Reactor.DEFAULT_SPIN);
    }

    /** The same, with a thread that keeps polling for {@code spin} after its last work. Waking it costs the target. */
    public static Initiator open(@Nullable InetAddress roceAddress, UdpOptions udpOptions, Duration spin) {
        Reactor reactor = Reactor.start("nvmeof-initiator", spin);
        Runner runner = new Runner(reactor, null, LostControllers.ON_SOCKETS);
        return new Initiator(runner, new RoceConnector(reactor, roceAddress, udpOptions), reactor);
    }

    /** Makes RDMA connections through a device of the caller's, on its loop. Closing leaves the device open. */
    public static Initiator on(ConnectionManager manager) {
        Runner runner = new Runner(manager.device().loop(), null, new LostControllers());
        return new Initiator(runner, new RdmaConnector(manager), null);
    }

    /** The same for a device in virtual time. Blocking calls then work too: they run the clock until they are done. */
    public static Initiator on(ConnectionManager manager, VirtualTime time) {
        Runner runner = new Runner(manager.device().loop(), time, new LostControllers());
        return new Initiator(runner, new RdmaConnector(manager), null);
    }

    public Loop loop() {
        return runner.loop();
    }

    /** Reads the whole discovery log. It does not follow referrals. */
    public CompletableFuture<List<DiscoveryEntry>> discoverAsync(Endpoint endpoint, HostOptions options) {
        HostOptions brief = options.withIoQueues(0)
                .withKeepAliveTimeout(Duration.ZERO)
                .withCommandTimeout(options.connectTimeout)
                .withoutReconnect();
        return connectAsync(endpoint, Nqn.DISCOVERY, brief).thenCompose(controller -> {
            CompletableFuture<List<DiscoveryEntry>> log = new DiscoveryLog(controller).read();
            return log.exceptionally(_ -> List.of())
                    .thenCompose(_ -> controller.closeAsync())
                    .thenCompose(_ -> log);
        });
    }

    public List<DiscoveryEntry> discover(Endpoint endpoint, HostOptions options) throws IOException {
        return runner.await(() -> discoverAsync(endpoint, options));
    }

    /**
     * Connects to a subsystem, enables a controller, opens its I/O queues and identifies its namespaces. It tries once.
     * A refusal by the controller is a {@link CommandException}. If this host lost a controller there with writes
     * unanswered, it first waits for that one to go, for up to the command timeout.
     */
    public CompletableFuture<Controller> connectAsync(Endpoint endpoint, String nqn, HostOptions options) {
        Nqn.check(nqn);
        return runner.call(() -> {
            Controller controller = new Controller(runner, connectorFor(endpoint), endpoint, nqn, options);
            track(controller::closeAsync, controller.whenEnded());
            return controller.open();
        });
    }

    public Controller connect(Endpoint endpoint, String nqn, HostOptions options) throws IOException {
        return runner.await(() -> connectAsync(endpoint, nqn, options));
    }

    /**
     * Opens a transport connection and nothing more.
     *
     * @param entries the queue size that RDMA asks for, from 2 to 4096; one command fewer may be outstanding
     */
    public RawQueue openRawQueue(Endpoint endpoint, int queueId, int entries, HostOptions options) throws IOException {
        return runner.await(() -> openRawQueueAsync(endpoint, queueId, entries, options));
    }

    private CompletableFuture<RawQueue> openRawQueueAsync(
            Endpoint endpoint, int queueId, int entries, HostOptions options) {
        HostOptions.checkRange("a queue ID", queueId, 0, HostOptions.MAX_IO_QUEUES);
        HostOptions.checkRange("a queue's size", entries, 2, HostOptions.MAX_QUEUE_DEPTH + 1);
        return runner.call(() -> {
            QueueLink.Connector connector = connectorFor(endpoint);
            RawQueue queue = new RawQueue(runner, new QueueLink.Spec(endpoint, queueId, entries, 0, 0, options));
            track(queue::closeAsync, queue.whenEnded());
            return queue.open(connector);
        });
    }

    /** Closes every controller and raw queue, then what the initiator itself opened. */
    public CompletableFuture<Boolean> closeAsync() {
        return runner.call(() -> {
            if (closing == null) {
                List<CompletableFuture<Boolean>> all =
                        closers.stream().map(Supplier::get).toList();
                closing = CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
                        .thenApplyAsync(_ -> release(all), runner::later);
            }
            return closing;
        });
    }

    @Override
    public void close() {
        runner.awaitClose(this::closeAsync);
        if (ownReactor != null) {
            ownReactor.close();
        }
    }

    private boolean release(List<CompletableFuture<Boolean>> closed) {
        rdma.close();
        tcp.close();
        if (ownReactor != null) {
            ownReactor.close();
        }
        return closed.stream().allMatch(CompletableFuture::join);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Neither stage can fail.
    private void track(Supplier<CompletableFuture<Boolean>> closer, CompletableFuture<String> ended) {
        closers.add(closer);
        ended.thenRun(() -> closers.remove(closer));
    }

    private QueueLink.Connector connectorFor(Endpoint endpoint) {
        if (closing != null) {
            throw Runner.failure(CLOSED);
        }
        return endpoint.transport() == Transport.RDMA ? rdma : tcp;
    }
}
