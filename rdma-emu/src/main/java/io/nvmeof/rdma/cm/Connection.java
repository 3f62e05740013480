package io.nvmeof.rdma.cm;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.RetryPolicy;
import java.time.Duration;
import java.util.Optional;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** One connection, from its request to its end. It moves its queue pair through the states; the user closes that. */
public final class Connection {
    private static final Duration REPLY_PATIENCE = Duration.ofSeconds(10);
    private static final Duration DISCONNECT_PATIENCE = Duration.ofSeconds(4);

    private enum State {
        REQUEST_SENT,
        REPLY_SENT,
        ESTABLISHED,
        DISCONNECT_SENT,
        CLOSED
    }

    private final Switchboard switchboard;
    private final Route route;
    private final QueuePair queuePair;
    private final PathMtu mtu;
    private final ConnectionHandler handler;
    private final Repeater repeater;
    private final int localId;
    private State state = State.CLOSED;
    private int remoteId;
    private int remoteQueuePair;
    private DirectBuffer privateData = new UnsafeBuffer(new byte[0]);

    /** This end's request or reply. */
    private @Nullable Mad offer;

    private @Nullable RequestMessage ownRequest;
    private @Nullable Mad peerRequest;

    Connection(Switchboard switchboard, Route route, QueuePair queuePair, PathMtu mtu, ConnectionHandler handler) {
        if (queuePair.state() != QueuePair.State.INIT) {
            throw new IllegalArgumentException("the queue pair has been connected before");
        }
        this.switchboard = switchboard;
        this.route = route;
        this.queuePair = queuePair;
        this.mtu = mtu;
        this.handler = handler;
        repeater = new Repeater(switchboard, route);
        localId = switchboard.newLocalId();
    }

    public Gid remoteAddress() {
        return route.remote();
    }

    public PathMtu pathMtu() {
        return mtu;
    }

    /** What the peer's application sent with its request or reply; empty until then. */
    public DirectBuffer privateData() {
        return privateData;
    }

    /** Ends or abandons the connection, flushes its queue pair and tells the peer. Harmless if it has ended. */
    public void disconnect() {
        end(CloseReason.of(CloseReason.Kind.LOCAL, "this end disconnected"));
    }

    void request(int port, ConnectOptions options) {
        int reads = RdmaDevice.MAX_OUTSTANDING_READS;
        RequestMessage message = new RequestMessage(
                port,
                true,
                queuePair.number(),
                reads,
                reads,
                switchboard.newStartingPsn(),
                mtu.code(),
                options.trafficClass(),
                options.retry(),
                options.privateData());
        Mad mad = new Mad(Mad.REQUEST, switchboard.newTransaction(), localId, 0);
        message.encode(mad, switchboard.adapterGuid(), route.local(), route.remote());
        ownRequest = message;
        offer(State.REQUEST_SENT, mad, options.timeout());
    }

    void reply(Mad requestMad, RequestMessage request, DirectBuffer replyData) {
        ReplyMessage message = new ReplyMessage(
                queuePair.number(),
                switchboard.newStartingPsn(),
                withinDevice(request.initiatorDepth()),
                withinDevice(request.responderResources()),
                RetryPolicy.MAX_RETRIES,
                replyData);
        Mad mad = new Mad(Mad.REPLY, requestMad.transaction(), localId, requestMad.senderId());
        message.encode(mad, switchboard.adapterGuid());
        queuePair.readyToReceive(new PeerPath(
                route.local(),
                route.remote(),
                request.queuePair(),
                mtu,
                request.startingPsn(),
                message.startingPsn(),
                message.initiatorDepth(),
                message.responderResources(),
                request.trafficClass(),
                request.retry()));
        peerRequest = requestMad;
        learnPeer(requestMad.senderId(), request.queuePair(), request.privateData());
        offer(State.REPLY_SENT, mad, REPLY_PATIENCE);
    }

    void onMessage(Mad mad) {
        switch (mad.attribute()) {
            case Mad.REQUEST -> onRepeatedRequest();
            case Mad.REPLY -> onReply(mad);
            case Mad.READY_TO_USE -> onPeerReady();
            case Mad.REJECT -> onReject(mad);
            case Mad.DISCONNECT_REQUEST -> onDisconnectRequest(mad);
            case Mad.DISCONNECT_REPLY -> onDisconnectReply();
            default -> {
                // A receipt asks for patience, but the user's timeout stands.
            }
        }
    }

    /** Ends the connection without a word to the peer. */
    void drop(CloseReason reason) {
        boolean wasOpen = isOpen();
        forget();
        if (wasOpen) {
            report(reason);
        }
    }

    boolean isWith(Gid remote, int senderId) {
        return route.remote().equals(remote) && (state == State.REQUEST_SENT || senderId == remoteId || senderId == 0);
    }

    /** Empty unless the peer asked for this connection, and it is open. */
    Optional<Handshake> handshake() {
        if (peerRequest == null || !isOpen()) {
            return Optional.empty();
        }
        return Optional.of(new Handshake(
                route.local(),
                route.remote(),
                peerRequest.bytes(),
                requireNonNull(offer).bytes()));
    }

    int localId() {
        return localId;
    }

    int remoteId() {
        return remoteId;
    }

    int remoteQueuePair() {
        return remoteQueuePair;
    }

    private void offer(State newState, Mad mad, Duration patience) {
        state = newState;
        offer = mad;
        switchboard.add(this);
        queuePair.observe(new QueuePairEvents());
        String silence = "no answer within " + patience.toMillis() + " ms";
        repeater.start(mad, patience, () -> end(CloseReason.of(CloseReason.Kind.UNREACHABLE, silence)));
    }

    private void learnPeer(int id, int queuePairNumber, DirectBuffer data) {
        remoteId = id;
        remoteQueuePair = queuePairNumber;
        privateData = data;
        switchboard.addPeerNumbers(this);
    }

    private void onRepeatedRequest() {
        if (state == State.REPLY_SENT) {
            switchboard.send(route, requireNonNull(offer));
        }
    }

    private void onReply(Mad mad) {
        if (state == State.ESTABLISHED) {
            switchboard.send(route, mad.answer(Mad.READY_TO_USE));
        }
        if (state != State.REQUEST_SENT || !isQueuePairIn(QueuePair.State.INIT)) {
            return;
        }
        RequestMessage request = requireNonNull(ownRequest);
        ReplyMessage reply = ReplyMessage.decode(mad);
        learnPeer(mad.senderId(), reply.queuePair(), reply.privateData());
        queuePair.readyToReceive(new PeerPath(
                route.local(),
                route.remote(),
                remoteQueuePair,
                mtu,
                reply.startingPsn(),
                request.startingPsn(),
                withinDevice(reply.responderResources()),
                request.responderResources(),
                request.trafficClass(),
                new RetryPolicy(
                        request.retry().ackTimeoutCode(), request.retry().retries(), reply.rnrRetries())));
        switchboard.send(route, mad.answer(Mad.READY_TO_USE));
        establish();
    }

    private void onPeerReady() {
        if (state == State.REPLY_SENT && isQueuePairIn(QueuePair.State.READY_TO_RECEIVE)) {
            establish();
        }
    }

    /** If the user has aborted the queue pair meanwhile, the connection ends here. */
    private boolean isQueuePairIn(QueuePair.State expected) {
        if (queuePair.state() == expected) {
            return true;
        }
        disconnect();
        return false;
    }

    private void establish() {
        repeater.stop();
        state = State.ESTABLISHED;
        queuePair.readyToSend();
        handler.onEstablished(this);
    }

    private void onReject(Mad mad) {
        RejectMessage reject = RejectMessage.decode(mad);
        // Once established, a rejection can be a late answer to a repeat; only the peer's giving up is news.
        if (state != State.ESTABLISHED || reject.reason() == RejectMessage.TIMEOUT) {
            drop(reject.toCloseReason());
        }
    }

    private void onDisconnectRequest(Mad mad) {
        if (mad.disconnectedQueuePair() == queuePair.number()) {
            drop(CloseReason.of(CloseReason.Kind.REMOTE, "the peer disconnected"));
        }
    }

    private void onDisconnectReply() {
        if (state == State.DISCONNECT_SENT) {
            forget();
        }
    }

    /** Ends the connection and tells the peer. */
    private void end(CloseReason reason) {
        if (state == State.REQUEST_SENT) {
            switchboard.send(route, RejectMessage.abandoning(requireNonNull(offer), switchboard.adapterGuid()));
            drop(reason);
        } else if (isOpen()) {
            state = State.DISCONNECT_SENT;
            Mad mad = new Mad(Mad.DISCONNECT_REQUEST, switchboard.newTransaction(), localId, remoteId);
            mad.setDisconnectedQueuePair(remoteQueuePair);
            repeater.start(mad, DISCONNECT_PATIENCE, this::forget);
            report(reason);
        }
    }

    private boolean isOpen() {
        return state != State.DISCONNECT_SENT && state != State.CLOSED;
    }

    private void forget() {
        state = State.CLOSED;
        repeater.stop();
        switchboard.remove(this);
    }

    private void report(CloseReason reason) {
        queuePair.abort();
        switchboard.loop().execute(() -> handler.onClosed(this, reason));
    }

    private static int withinDevice(int reads) {
        return Math.min(reads, RdmaDevice.MAX_OUTSTANDING_READS);
    }

    private final class QueuePairEvents implements QueuePair.Observer {
        /** A first packet stands in for a lost ready-to-use message. */
        @Override
        public void onPeerHeard() {
            onPeerReady();
        }

        @Override
        public void onFailure(String cause) {
            end(CloseReason.of(CloseReason.Kind.FAILED, cause));
        }
    }
}
