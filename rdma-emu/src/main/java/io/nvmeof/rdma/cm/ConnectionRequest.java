package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.verbs.QueuePair;
import org.agrona.DirectBuffer;

/** A peer's wish to connect, which passed the connection manager's own checks. */
public final class ConnectionRequest {
    private final Switchboard switchboard;
    private final Route route;
    private final Mad mad;
    private final RequestMessage message;
    private final PathMtu mtu;
    private boolean answered;

    ConnectionRequest(Switchboard switchboard, Route route, Mad mad, RequestMessage message, PathMtu mtu) {
        this.switchboard = switchboard;
        this.route = route;
        this.mad = mad;
        this.message = message;
        this.mtu = mtu;
    }

    /** The address that the peer reached, also on a wildcard device. */
    public Gid localAddress() {
        return route.local();
    }

    public Gid remoteAddress() {
        return route.remote();
    }

    /** The 56 bytes from the peer's application, zero-filled. */
    public DirectBuffer privateData() {
        return message.privateData();
    }

    /** How many READs the peer can answer at once. */
    public int responderResources() {
        return message.responderResources();
    }

    /**
     * Connects a queue pair that is in its first state. Post its receives first.
     *
     * @param privateData up to 196 bytes for the peer's application
     */
    public Connection accept(QueuePair queuePair, DirectBuffer privateData, ConnectionHandler handler) {
        requireUnanswered();
        Connection connection = new Connection(switchboard, route, queuePair, mtu, handler);
        connection.reply(mad, message, privateData);
        answered = true;
        return connection;
    }

    /** Refuses, with up to 148 bytes for the peer's application. */
    public void reject(DirectBuffer privateData) {
        requireUnanswered();
        switchboard.send(route, new RejectMessage(RejectMessage.APPLICATION, privateData).answering(mad));
        answered = true;
    }

    boolean isAnswered() {
        return answered;
    }

    /** An answer that throws does not count, so the peer still gets a refusal. */
    private void requireUnanswered() {
        if (answered) {
            throw new IllegalStateException("the request has been answered already");
        }
    }
}
