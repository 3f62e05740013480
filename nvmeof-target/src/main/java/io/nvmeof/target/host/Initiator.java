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
    private final @Nullable Reactor ownReactor;
    private final Set<Supplier<CompletableFuture<Boolean>>> closers = new LinkedHashSet<>();
    private @Nullable CompletableFuture<Boolean> closing;

    private Initiator(Runner runner, @Nullable Reactor ownReactor) {
        this.runner = runner;
        this.ownReactor = ownReactor;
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
        RoceConnector roce = new RoceConnector(reactor, roceAddress, udpOptions);
        return new Initiator(new Runner(reactor, null, LostControllers.ON_SOCKETS, roce), reactor);
    }

    /** Makes RDMA connections through a device of the caller's, on its loop. Closing leaves the device open. */
    public static Initiator on(ConnectionManager manager) {
        return new Initiator(
                new Runner(manager.device().loop(), null, new LostControllers(), new RdmaConnector(manager)), null);
    }

    /** The same for a device in virtual time. Blocking calls then work too: they run the clock until they are done. */
    public static Initiator on(ConnectionManager manager, VirtualTime time) {
        return new Initiator(
                new Runner(manager.device().loop(), time, new LostControllers(), new RdmaConnector(manager)), null);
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
            Controller controller = new Controller(runner, endpoint, nqn, options);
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
        HostOptions.checkRange("a queue ID", queueId, 0, HostOptions.MAX_IO_QUEUES);
        HostOptions.checkRange("a queue's size", entries, 2, HostOptions.MAX_QUEUE_DEPTH + 1);
        return runner.await(() -> runner.call(() -> {
            RawQueue queue = new RawQueue(runner, new QueueLink.Spec(endpoint, queueId, entries, 0, 0, options));
            track(queue::closeAsync, queue.whenEnded());
            return queue.open();
        }));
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
        runner.connector(Transport.RDMA).close();
        runner.connector(Transport.TCP).close();
        if (ownReactor != null) {
            ownReactor.close();
        }
        return closed.stream().allMatch(CompletableFuture::join);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Neither stage can fail.
    private void track(Supplier<CompletableFuture<Boolean>> closer, CompletableFuture<String> ended) {
        if (closing != null) {
            throw Runner.failure(CLOSED);
        }
        closers.add(closer);
        ended.thenRun(() -> closers.remove(closer));
    }
}
