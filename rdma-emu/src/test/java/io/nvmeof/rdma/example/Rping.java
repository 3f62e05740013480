package io.nvmeof.rdma.example;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.cm.ConnectOptions;
import io.nvmeof.rdma.cm.Connection;
import io.nvmeof.rdma.cm.ConnectionHandler;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.udp.UdpLink;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Both ends of the exchange that Linux's {@code rping} speaks. {@code scripts/rping} runs it.
 *
 * <ol>
 *   <li>The client SENDs an advertisement: the address, key and length of its ping.
 *   <li>The server READs the ping, and SENDs a go-ahead.
 *   <li>The client advertises an empty buffer.
 *   <li>The server WRITEs the ping there, and SENDs a go-ahead. The client compares, and starts again.
 * </ol>
 */
public final class Rping {
    static final int PORT = 7174;
    static final int MAX_PING_BYTES = 65_535;

    // An advertisement, big-endian. A go-ahead has the same length and no meaning.
    private static final int ADDRESS = 0;
    private static final int KEY = 8;
    private static final int LENGTH = 12;
    private static final int MESSAGE_BYTES = 16;

    private static final int QUEUE_CAPACITY = 16;
    private static final String USAGE = """
        usage: rping server ADDRESS
               rping client OWN-ADDRESS SERVER-ADDRESS COUNT BYTES\
        """;

    private Rping() {}

    public static void main(String[] args) {
        boolean isServer = args.length == 2 && args[0].equals("server");
        if (!isServer && !(args.length == 5 && args[0].equals("client"))) {
            System.err.println(USAGE);
            System.exit(2);
        }
        try (Reactor reactor = Reactor.start("rping")) {
            UdpLink link = UdpLink.open(reactor, InetAddress.ofLiteral(args[1]), UdpOptions.DEFAULT);
            // A device and all that is made from it belong to the reactor's thread.
            ConnectionManager manager = reactor.call(() -> new ConnectionManager(SoftDevice.open(reactor, link)));
            CompletableFuture<Integer> pings = reactor.call(() -> isServer
                    ? serve(manager)
                    : ping(manager, Gid.parse(args[2]), Integer.parseInt(args[3]), Integer.parseInt(args[4])));
            System.out.println(isServer ? "listening" : "connecting");
            try {
                System.out.println(pings.join() + (isServer ? " pings echoed" : " pings came back intact"));
            } finally {
                reactor.await(manager.device()::close);
            }
        } catch (IOException | IllegalArgumentException | CompletionException failure) {
            Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
            System.err.println("rping: " + requireNonNull(cause).getMessage());
            System.exit(1);
        }
    }

    /** Echoes one client's pings. Completes with their number when it disconnects. */
    static CompletableFuture<Integer> serve(ConnectionManager manager) {
        Server server = new Server(manager.device());
        manager.listen(PORT, request -> {
            manager.stopListening(PORT);
            server.connection = request.accept(server.queuePair, new UnsafeBuffer(new byte[0]), server);
        });
        return server.outcome;
    }

    /** Completes with the count when that many pings have come back unchanged. */
    static CompletableFuture<Integer> ping(ConnectionManager manager, Gid server, int count, int bytes) {
        if (count < 1 || bytes < 1 || bytes > MAX_PING_BYTES) {
            throw new IllegalArgumentException("send at least one ping, of 1 to " + MAX_PING_BYTES + " bytes");
        }
        Client client = new Client(manager.device(), count, bytes);
        client.connection = manager.connect(server, PORT, client.queuePair, ConnectOptions.DEFAULT, client);
        return client.outcome;
    }

    /** What both ends have: a queue pair, and a buffer each for the next message in and out. */
    private abstract static class End implements ConnectionHandler {
        final CompletableFuture<Integer> outcome = new CompletableFuture<>();
        final WorkRequest work = new WorkRequest();
        final ProtectionDomain domain;
        final QueuePair queuePair;
        final ByteBuffer received = ByteBuffer.allocateDirect(MESSAGE_BYTES);
        final ByteBuffer toSend = ByteBuffer.allocateDirect(MESSAGE_BYTES);

        @Nullable
        Connection connection;

        int pings;

        private final CompletionQueue completions;
        private final MemoryRegion receiveRegion;
        private final MemoryRegion sendRegion;

        End(RdmaDevice device) {
            domain = device.allocateProtectionDomain();
            completions = device.createCompletionQueue(() -> device.loop().execute(this::poll));
            queuePair = domain.createQueuePair(QueuePairOptions.of(completions, QUEUE_CAPACITY, QUEUE_CAPACITY));
            receiveRegion = domain.register(MemorySegment.ofBuffer(received), Access.LOCAL);
            sendRegion = domain.register(MemorySegment.ofBuffer(toSend), Access.LOCAL);
            postReceive();
        }

        abstract void onMessage();

        /** Hears that a READ or WRITE of this end has finished. */
        void onTransferred(Operation operation) {}

        abstract boolean isExpected(CloseReason reason);

        @Override
        public void onClosed(Connection closed, CloseReason reason) {
            queuePair.close();
            if (isExpected(reason)) {
                outcome.complete(pings);
            } else {
                outcome.completeExceptionally(new IOException(reason.message()));
            }
        }

        void send() {
            post(work.send(0).add(sendRegion, 0, MESSAGE_BYTES));
        }

        void post(WorkRequest request) {
            if (!queuePair.postSend(request)) {
                fail("the peer does not wait for its turn");
            }
        }

        void fail(String cause) {
            outcome.completeExceptionally(new IOException(cause));
            disconnect();
        }

        void disconnect() {
            requireNonNull(connection).disconnect();
        }

        private void postReceive() {
            queuePair.postReceive(work.receive(0).add(receiveRegion, 0, MESSAGE_BYTES));
        }

        private void poll() {
            while (!completions.isEmpty()) {
                completions.poll(this::onCompletion, QUEUE_CAPACITY);
            }
        }

        private void onCompletion(Completion completion) {
            if (completion.status() != Completion.Status.SUCCESS) {
                // The connection ends with it, and onClosed hears why.
                return;
            }
            if (completion.operation() == Operation.RECEIVE) {
                onMessage();
                postReceive();
            } else if (completion.operation() != Operation.SEND) {
                onTransferred(completion.operation());
            }
        }
    }

    private static final class Server extends End {
        private final MemorySegment ping = Arena.ofAuto().allocate(MAX_PING_BYTES);
        private final MemoryRegion pingRegion = domain.register(ping, Access.LOCAL);
        private boolean holdsPing;

        Server(RdmaDevice device) {
            super(device);
        }

        @Override
        void onMessage() {
            long address = received.getLong(ADDRESS);
            int key = received.getInt(KEY);
            int length = received.getInt(LENGTH);
            if (length < 0 || length > ping.byteSize()) {
                fail("the client's ping is longer than " + MAX_PING_BYTES + " bytes");
            } else if (holdsPing) {
                post(work.write(0, address, key).add(pingRegion, 0, length));
            } else {
                post(work.read(0, address, key).add(pingRegion, 0, length));
            }
        }

        @Override
        void onTransferred(Operation operation) {
            holdsPing = operation == Operation.READ;
            if (!holdsPing) {
                pings++;
            }
            send();
        }

        @Override
        boolean isExpected(CloseReason reason) {
            return reason.kind() == CloseReason.Kind.REMOTE;
        }
    }

    private static final class Client extends End {
        private static final int LETTERS = 26;

        private final int count;
        private final MemorySegment ping;
        private final MemorySegment echo;
        private final MemoryRegion pingRegion;
        private final MemoryRegion echoRegion;
        private boolean awaitsEcho;

        Client(RdmaDevice device, int count, int bytes) {
            super(device);
            this.count = count;
            ping = Arena.ofAuto().allocate(bytes);
            echo = Arena.ofAuto().allocate(bytes);
            pingRegion = domain.register(ping, Access.REMOTE_READ);
            echoRegion = domain.register(echo, Access.REMOTE_WRITE);
        }

        @Override
        public void onEstablished(Connection established) {
            startPing();
        }

        @Override
        void onMessage() {
            if (!awaitsEcho) {
                awaitsEcho = true;
                advertise(echoRegion);
            } else if (ping.mismatch(echo) >= 0) {
                fail("ping " + pings + " came back changed");
            } else if (++pings < count) {
                startPing();
            } else {
                disconnect();
            }
        }

        @Override
        boolean isExpected(CloseReason reason) {
            return pings == count;
        }

        /** Linux's server takes a ping for a C string, so the last byte alone stays zero. */
        private void startPing() {
            for (long i = 0; i < ping.byteSize() - 1; i++) {
                ping.set(ValueLayout.JAVA_BYTE, i, (byte) ('a' + (pings + i) % LETTERS));
            }
            awaitsEcho = false;
            advertise(pingRegion);
        }

        /** A region's remote addresses count from zero. */
        private void advertise(MemoryRegion region) {
            toSend.putLong(ADDRESS, 0).putInt(KEY, region.remoteKey()).putInt(LENGTH, (int) region.length());
            send();
        }
    }
}
