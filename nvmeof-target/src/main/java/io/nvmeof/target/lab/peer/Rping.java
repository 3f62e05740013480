package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;

/**
 * Both ends of the exchange that Linux's {@code rping} speaks.
 *
 * <ol>
 *   <li>The client SENDs an advertisement: the address, key and length of its ping.
 *   <li>The server READs the ping, and SENDs a go-ahead.
 *   <li>The client advertises an empty buffer.
 *   <li>The server WRITEs the ping there, and SENDs a go-ahead. The client compares, and starts again.
 * </ol>
 */
abstract class Rping {
    static final int MAX_PING_BYTES = 65_535;

    // An advertisement, big-endian. A go-ahead has the same length and no meaning.
    private static final int ADDRESS = 0;
    private static final int KEY = 8;
    private static final int LENGTH = 12;
    private static final int MESSAGE_BYTES = 16;

    private static final int QUEUE_CAPACITY = 16;

    final Session session;
    final End end;
    final WorkRequest work = new WorkRequest();
    final ByteBuffer received = ByteBuffer.allocateDirect(MESSAGE_BYTES);
    final ByteBuffer toSend = ByteBuffer.allocateDirect(MESSAGE_BYTES);
    long pings;

    private final MemoryRegion receiveRegion;
    private final MemoryRegion sendRegion;

    private Rping(Session session) {
        this.session = session;
        receiveRegion = session.domain().register(MemorySegment.ofBuffer(received), Access.LOCAL);
        sendRegion = session.domain().register(MemorySegment.ofBuffer(toSend), Access.LOCAL);
        end = new End(session, QUEUE_CAPACITY);
        end.onCompletion(this::onCompletion);
        postReceive();
    }

    /** Echoes one client's pings, until it disconnects. */
    static void serve(Session session) {
        session.listen(request -> {
            session.manager().stopListening(session.options().port());
            new Server(session).end.accept(request);
            session.watchPeer();
        });
    }

    static void ping(Session session, Gid server) {
        Client client = new Client(session);
        client.end.connect(server, client::startPing);
    }

    abstract void onMessage();

    /** Hears that a READ or WRITE of this end has finished. */
    void onTransferred(Operation operation) {}

    final void send() {
        end.post(work.send(0).add(sendRegion, 0, MESSAGE_BYTES));
    }

    private void postReceive() {
        end.post(work.receive(0).add(receiveRegion, 0, MESSAGE_BYTES));
    }

    private void onCompletion(Completion completion) {
        if (completion.operation() == Operation.RECEIVE) {
            if (completion.length() != MESSAGE_BYTES) {
                throw Session.failure(
                        session.peer() + " is not rping: its message has " + completion.length() + " bytes");
            }
            postReceive();
            onMessage();
        } else if (completion.operation() != Operation.SEND) {
            onTransferred(completion.operation());
        }
    }

    private static final class Server extends Rping {
        private final MemoryRegion ping;
        private boolean holdsPing;

        Server(Session session) {
            super(session);
            ping = session.allocate(MAX_PING_BYTES, Access.LOCAL);
            end.onClose(this::onClose);
        }

        @Override
        void onMessage() {
            long address = received.getLong(ADDRESS);
            int key = received.getInt(KEY);
            int length = received.getInt(LENGTH);
            if (length < 0 || length > MAX_PING_BYTES) {
                throw Session.failure("the client's ping is longer than " + MAX_PING_BYTES + " bytes");
            }
            WorkRequest transfer = holdsPing ? work.write(0, address, key) : work.read(0, address, key);
            end.post(transfer.add(ping, 0, length));
        }

        @Override
        void onTransferred(Operation operation) {
            holdsPing = operation == Operation.READ;
            if (!holdsPing) {
                pings++;
            }
            send();
        }

        private void onClose(CloseReason reason) {
            if (reason.kind() == CloseReason.Kind.REMOTE) {
                session.succeed(new PeerResult.Echoed(pings));
            } else {
                end.failTest(reason);
            }
        }
    }

    private static final class Client extends Rping {
        private static final int LETTERS = 26;

        private final MemorySegment ping;
        private final MemorySegment echo;
        private final MemoryRegion pingRegion;
        private final MemoryRegion echoRegion;
        private boolean awaitsEcho;

        Client(Session session) {
            super(session);
            ping = Arena.ofAuto().allocate(session.options().messageBytes());
            echo = Arena.ofAuto().allocate(ping.byteSize());
            pingRegion = session.domain().register(ping, Access.REMOTE_READ);
            echoRegion = session.domain().register(echo, Access.REMOTE_WRITE);
        }

        @Override
        void onMessage() {
            if (!awaitsEcho) {
                awaitsEcho = true;
                advertise(echoRegion);
            } else if (ping.mismatch(echo) >= 0) {
                throw Session.failure("ping " + pings + " came back changed");
            } else if (++pings < session.options().load().iterations()) {
                startPing();
            } else {
                session.succeed(new PeerResult.Verified(pings));
            }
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
