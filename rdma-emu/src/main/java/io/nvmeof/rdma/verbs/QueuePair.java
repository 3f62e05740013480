package io.nvmeof.rdma.verbs;

/**
 * One end of a reliable connection. Each accepted work request completes once, and those of one queue in order. An
 * unsignalled one shows in the completion queue only if it fails.
 */
public interface QueuePair extends ReceiveQueue, AutoCloseable {
    /** The states, in the order that a queue pair goes through them. */
    enum State {
        /** Takes work requests, which wait. */
        INIT,
        READY_TO_RECEIVE,
        READY_TO_SEND,
        /** All work has been flushed, and new work is flushed at once. */
        ERROR
    }

    /** Hears what happens to a queue pair, from within the device. It may post work and change state. */
    interface Observer {
        /** A packet arrived in {@link State#READY_TO_RECEIVE}, so the peer holds the connection established. */
        void onPeerHeard();

        /** The peer or the network forced the queue pair into {@link State#ERROR}. */
        void onFailure(String cause);
    }

    int number();

    State state();

    /** Replaces the observer. A connection manager installs its own. */
    void observe(Observer observer);

    /** Moves from {@link State#INIT} to {@link State#READY_TO_RECEIVE}. */
    void readyToReceive(PeerPath path);

    /** Moves from {@link State#READY_TO_RECEIVE} to {@link State#READY_TO_SEND}. */
    void readyToSend();

    /** Moves to {@link State#ERROR}. From here on the device touches none of this queue pair's buffers. */
    void abort();

    /** Copies the request, which must not be a receive. Returns false if the send queue is full. */
    boolean postSend(WorkRequest request);

    /** The most payload that any packet is known to have carried between the two ends, in either direction. */
    int largestPayloadCarried();

    /** The payload that this end has accepted, counted packet by packet, and never twice. */
    long bytesReceived();

    /** The peer's SENDs that have begun to arrive. */
    long sendsReceived();

    /** Aborts, and gives up the number. Flushed completions can still be polled. */
    @Override
    void close();
}
