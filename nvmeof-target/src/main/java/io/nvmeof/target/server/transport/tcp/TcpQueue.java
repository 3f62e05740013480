package io.nvmeof.target.server.transport.tcp;

import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.Errors;
import io.nvmeof.target.protocol.tcp.PduException;
import io.nvmeof.target.protocol.tcp.PduReader;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.Closure;
import io.nvmeof.target.server.queue.CommandQueue;
import io.nvmeof.target.server.queue.Peer;
import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.queue.QueueCost;
import io.nvmeof.target.server.queue.QueueQuota;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.queue.StreamTap;
import io.nvmeof.target.server.queue.TransportQueue;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.Sqe;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One NVMe queue on one TCP connection. It always reads, but starts no command while the host is behind with reading.
 */
final class TcpQueue implements TransportQueue, PduReader.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(TcpQueue.class);
    private static final Duration IC_REQUEST_TIMEOUT = Duration.ofSeconds(10);

    /** For data that is due in either direction. Linux gives up on a command after the same time. */
    private static final Duration DATA_TIMEOUT = Duration.ofSeconds(30);

    private static final EpollIoOps IN_AND_OUT = EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLOUT);
    private static final int KNOWN_DIGESTS = TcpPdu.FLAG_HEADER_DIGEST | TcpPdu.FLAG_DATA_DIGEST;

    private final TcpQueues owner;
    private final CapsuleProcessor processor;
    private final ByteStream socket;
    private final Peer peer;
    private final PduReader reader = new PduReader(this);
    private final StreamTap tap;
    private final int flow;
    private final Inbox inbox;
    private final Fetches fetches;
    private final Outbox outbox;
    private final CommandQueue queue;
    private final long acceptedNs;
    private final QueueQuota.Reservation reservation;
    private boolean initialized;
    private boolean flushDue;
    private boolean unwritable;
    private long lastWriteNs;
    private long lastReadNs;
    private long capsuleStartNs;

    /** Takes over the socket, and a reservation for the deepest queue. */
    TcpQueue(
            TcpQueues owner,
            ByteStream socket,
            Peer peer,
            QueueQuota.Reservation reservation,
            InetSocketAddress local,
            InetSocketAddress remote) {
        this.owner = owner;
        this.socket = socket;
        this.peer = peer;
        processor = owner.processor();
        int requestLimit = CommandQueue.requestLimit(processor.limits().queueEntries());
        this.reservation = reservation;
        inbox = new Inbox(processor.limits());
        fetches = new Fetches(requestLimit);
        tap = processor.observer().tapStream(local, remote);
        flow = StreamTap.flowOf(local, remote);
        outbox = new Outbox(requestLimit, processor.bufferMemory(), tap);
        acceptedNs = processor.loop().nowNs();
        queue = processor.openQueue(this);
    }

    void start() {
        socket.start(this::onReady);
    }

    void flush() {
        flushDue = false;
        if (queue.isClosed()) {
            return;
        }
        try {
            if (outbox.writeTo(socket) > 0 || !unwritable) {
                lastWriteNs = processor.loop().nowNs();
            }
        } catch (IOException failure) {
            lose(failure);
            return;
        }
        if (unwritable == outbox.isEmpty()) {
            unwritable = !unwritable;
            socket.watch(unwritable ? IN_AND_OUT : EpollIoOps.EPOLLIN);
        }
        startWaiting();
    }

    void closeIfOverdue(long nowNs) {
        long staleNs = nowNs - DATA_TIMEOUT.toNanos();
        if (!initialized && nowNs - acceptedNs > IC_REQUEST_TIMEOUT.toNanos()) {
            queue.close(Closure.fault("it sent no ICReq within " + IC_REQUEST_TIMEOUT.toSeconds() + " s"));
        } else if (unwritable && lastWriteNs < staleNs) {
            queue.close(Closure.fault("it read nothing for " + DATA_TIMEOUT.toSeconds() + " s"));
        } else if (fetches.hasAnyAskedBefore(staleNs) || (inbox.isMidCapsule() && capsuleStartNs < staleNs)) {
            queue.close(Closure.fault("a command's data did not come within " + DATA_TIMEOUT.toSeconds() + " s"));
        }
    }

    @Override
    public Peer peer() {
        return peer;
    }

    @Override
    public int flow() {
        return flow;
    }

    @Override
    public int maxEntries() {
        return processor.limits().queueEntries();
    }

    @Override
    public QueueCost costOfDeepestQueue() {
        return Inbox.costOf(maxEntries(), processor.limits());
    }

    @Override
    public boolean isStalledSince(long timeNs) {
        return (unwritable && lastWriteNs < timeNs) || (lastReadNs < timeNs && fetches.hasAnyAskedBefore(timeNs));
    }

    @Override
    public int countedEntries() {
        return inbox.depth();
    }

    @Override
    public void onConnected(int entries, boolean flowControl) {
        inbox.growTo(entries);
        reservation.onConnected(Inbox.costOf(inbox.depth(), processor.limits()));
        if (!flowControl) {
            outbox.omitResponsesAfterData();
        }
    }

    @Override
    public void fetchData(Request request) {
        fetches.add(request, processor.loop().nowNs());
        outbox.addReadyToTransfer(request);
        flushSoon();
    }

    @Override
    public void respond(Request request) {
        inbox.onAnswered(request);
        outbox.addAnswer(request);
        flushSoon();
    }

    @Override
    public void disconnect() {
        reader.stop();
        try {
            outbox.writeTo(socket);
        } catch (IOException failure) {
            LOG.debug("the last PDUs did not reach {}", peer, failure);
        }
        socket.close();
        tap.onClosed();
        outbox.releaseAll();
        fetches.releaseAll();
        owner.forget(this);
    }

    @Override
    public void onDrained() {
        inbox.close();
        outbox.close();
        reservation.release();
    }

    @Override
    public MutableDirectBuffer onData(DirectBuffer header, int dataBytes) throws PduException {
        if (checkedType(header) == TcpPdu.TYPE_H2C_DATA) {
            return fetches.roomForData(header, dataBytes);
        }
        boolean isFabrics = Fields.getU8(header, TcpPdu.CAPSULE_ENTRY + Sqe.OPCODE) == FabricsType.OPCODE;
        int limit = queue.id() == 0 || isFabrics
                ? TcpPdu.ADMIN_IN_CAPSULE_BYTES
                : processor.limits().inCapsuleBytes();
        if (dataBytes > limit) {
            throw new PduException(
                    TcpPdu.LIMIT_EXCEEDED, 0, "a capsule with " + dataBytes + " bytes of data; the limit is " + limit);
        }
        capsuleStartNs = processor.loop().nowNs();
        queue.onCapsuleArrived();
        return inbox.roomForData();
    }

    @Override
    public void onPdu(DirectBuffer header, int dataBytes, boolean intact) throws PduException {
        int type = checkedType(header);
        if (!intact) {
            PeerLog.warn(peer + " sent data with a wrong digest, so its command fails");
        }
        if (type == TcpPdu.TYPE_COMMAND) {
            if (!inbox.isMidCapsule()) {
                queue.onCapsuleArrived();
            }
            inbox.add(header, dataBytes, intact);
            startWaiting();
        } else if (type == TcpPdu.TYPE_IC_REQUEST) {
            initialize(header);
        } else if (dataBytes == 0) {
            throw PduException.invalidField(TcpPdu.TOTAL_LENGTH, "a data PDU with no data");
        } else {
            fetches.onData(header, dataBytes, intact);
        }
    }

    @Override
    public void onTermination(String reason) {
        queue.close(Closure.fault("it ended the connection with " + reason));
    }

    private void onReady(EpollIoOps events) {
        if (events.contains(EpollIoOps.EPOLLOUT)) {
            flushSoon();
        }
        // A read also finds an error or a hang-up.
        if (!events.equals(EpollIoOps.EPOLLOUT)) {
            read();
        }
    }

    private void read() {
        ByteBuffer input = owner.input().clear();
        try {
            int count = socket.read(input);
            if (count < 0) {
                tap.onEndOfInput();
                queue.close(Closure.BY_HOST);
            } else {
                if (tap.isOn()) {
                    tap.onReceived(owner.inputAddress(), count, reader.isBetweenPdus());
                }
                lastReadNs = processor.loop().nowNs();
                reader.feed(input.limit(count));
            }
        } catch (PduException error) {
            outbox.addTermination(error, reader.faultyHeader());
            String prefix = initialized ? "it sent " : "it does not speak NVMe/TCP: it sent ";
            queue.close(Closure.fault(prefix + error.getMessage()));
        } catch (IOException failure) {
            lose(failure);
        } catch (RuntimeException bug) {
            // The rest of the input is lost, so the stream cannot go on.
            PeerLog.error("internal error on a queue of " + peer, bug);
            queue.close(Closure.fault("the target met an internal error"));
        }
    }

    /** The type of a PDU that a host may send now: ICReq first, and then only commands and data. */
    private int checkedType(DirectBuffer header) throws PduException {
        int type = Fields.getU8(header, TcpPdu.TYPE);
        if (type != TcpPdu.TYPE_COMMAND && type != TcpPdu.TYPE_H2C_DATA && type != TcpPdu.TYPE_IC_REQUEST) {
            throw PduException.invalidField(TcpPdu.TYPE, "a PDU that only a target may send");
        }
        if (initialized == (type == TcpPdu.TYPE_IC_REQUEST)) {
            throw PduException.outOfSequence(initialized ? "a second ICReq" : "another PDU before its ICReq");
        }
        return type;
    }

    private void initialize(DirectBuffer request) throws PduException {
        int alignment = Fields.getU8(request, TcpPdu.IC_DATA_ALIGNMENT);
        if (request.getShort(TcpPdu.IC_VERSION) != 0) {
            throw new PduException(TcpPdu.UNSUPPORTED_PARAMETER, TcpPdu.IC_VERSION, "an unknown protocol version");
        }
        if (alignment > TcpPdu.MAX_DATA_ALIGNMENT) {
            throw PduException.invalidField(TcpPdu.IC_DATA_ALIGNMENT, "a data alignment of " + alignment);
        }
        int digests = Fields.getU8(request, TcpPdu.IC_DIGESTS) & KNOWN_DIGESTS;
        initialized = true;
        reader.expectDigests(digests);
        outbox.addConnectionResponse(digests, alignment);
        flushSoon();
    }

    private void startWaiting() {
        while (!unwritable && inbox.hasWaiting()) {
            Request request = queue.claim();
            if (request == null) {
                return;
            }
            inbox.startNext(request);
        }
    }

    private void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            owner.flushSoon(this);
        }
    }

    /** Linux resets its connections even when it disconnects in good order. */
    private void lose(IOException failure) {
        boolean reset = failure instanceof Errors.NativeIoException system
                && (system.expectedErr() == Errors.ERRNO_ECONNRESET_NEGATIVE
                        || system.expectedErr() == Errors.ERRNO_EPIPE_NEGATIVE);
        queue.close(reset ? Closure.BY_HOST : Closure.fault(WatchedSocket.describe(failure)));
    }
}
