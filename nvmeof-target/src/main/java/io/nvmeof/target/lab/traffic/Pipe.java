package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.verbs.WorkRequest;

/**
 * Carries messages of one size from one host to another. Its two queue pairs are joined directly, as a training job's
 * are before it starts, so connecting sends nothing.
 */
final class Pipe {
    /** 128 MiB, which is more than any path holds. */
    private static final int MAX_POSTED_WRITES = 2048;

    /** Hears of a connection until that is closed. */
    interface Listener {
        /** The receiver has the whole of a message. */
        default void onReceived() {}

        /** The sender knows that the whole of a message has arrived. */
        default void onAcknowledged() {}

        void onFailure(String cause);
    }

    private final End sender;
    private final End receiver;
    private final long messageBytes;
    private final Listener listener;
    private long unpostedBytes;
    private int postedWrites;
    private boolean closed;

    Pipe(Station from, Station to, PathMtu mtu, int dscp, long messageBytes, Listener listener) {
        this.messageBytes = messageBytes;
        this.listener = listener;
        sender = new End(from);
        receiver = new End(to);
        sender.connectTo(receiver, mtu, dscp, from.retry);
        receiver.connectTo(sender, mtu, dscp, from.retry);
    }

    /** Sends one message, after those that are under way. */
    void send() {
        receiver.queuePair.postReceive(receiver.station.request.receive(0));
        unpostedBytes += messageBytes;
        post();
        sender.station.device.loop().wakeup();
    }

    long arrivedBytes() {
        return receiver.queuePair.bytesReceived();
    }

    void close() {
        closed = true;
        sender.queuePair.close();
        receiver.queuePair.close();
    }

    private void post() {
        while (unpostedBytes > 0 && postedWrites < MAX_POSTED_WRITES) {
            long leftInMessage = (unpostedBytes - 1) % messageBytes + 1;
            int length = (int) Math.min(leftInMessage, Station.BUFFER_BYTES);
            // The id says how much of the message was left, and so whether this is its end.
            WorkRequest write = sender.station
                    .request
                    .write(leftInMessage, 0, receiver.station.region.remoteKey())
                    .add(sender.station.region, 0, length);
            sender.queuePair.postSend(length == leftInMessage ? write.withImmediate(0) : write);
            unpostedBytes -= length;
            postedWrites++;
        }
    }

    /** One host's queue pair. */
    private final class End implements QueuePair.Observer {
        private final Station station;

        private final QueuePair queuePair;

        End(Station station) {
            this.station = station;
            CompletionQueue completions = station.newCompletionQueue(this::onCompletion);
            queuePair = station.domain.createQueuePair(
                    QueuePairOptions.of(completions, MAX_POSTED_WRITES, Integer.MAX_VALUE));
            queuePair.observe(this);
        }

        void connectTo(End peer, PathMtu mtu, int dscp, RetryPolicy retry) {
            Gid local = station.device.address();
            Gid remote = peer.station.device.address();
            int trafficClass = TrafficClass.ofDscp(dscp);
            queuePair.readyToReceive(
                    new PeerPath(local, remote, peer.queuePair.number(), mtu, 0, 0, 0, 0, trafficClass, retry));
            queuePair.readyToSend();
        }

        @Override
        public void onPeerHeard() {}

        @Override
        public void onFailure(String cause) {
            if (!closed) {
                listener.onFailure(sender.station.name + " to " + receiver.station.name + ": " + cause);
            }
        }

        private void onCompletion(Completion completion) {
            if (closed || completion.status() != Completion.Status.SUCCESS) {
                return;
            }
            if (completion.operation() == Operation.WRITE) {
                postedWrites--;
                post();
                if (completion.id() == completion.length()) {
                    listener.onAcknowledged();
                }
            } else {
                listener.onReceived();
            }
        }
    }
}
