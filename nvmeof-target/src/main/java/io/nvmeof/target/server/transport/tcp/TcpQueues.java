package io.nvmeof.target.server.transport.tcp;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.Peer;
import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.queue.Port;
import io.nvmeof.target.server.queue.QueueQuota;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One loop's NVMe/TCP queues: admits them within the quota, writes each turn's output, and ends those that stall. */
final class TcpQueues {
    private static final int INPUT_BYTES = 256 * 1024;
    private static final Duration DEADLINE_CHECK_INTERVAL = Duration.ofSeconds(2);

    private final CapsuleProcessor processor;
    private final Loop loop;
    private final ByteBuffer input = ByteBuffer.allocateDirect(INPUT_BYTES);
    private final long inputAddress = MemorySegment.ofBuffer(input).address();
    private final Set<TcpQueue> queues = new LinkedHashSet<>();
    private final ArrayDeque<TcpQueue> withOutput = new ArrayDeque<>();
    private Timer deadlineCheck = Timer.NONE;

    /** Adds itself to the processor's loop, and belongs to it. */
    TcpQueues(CapsuleProcessor processor) {
        this.processor = processor;
        loop = processor.loop();
        loop.add(new Turn());
    }

    CapsuleProcessor processor() {
        return processor;
    }

    /** Where every queue reads to. Each consumes all that it has read, so they can share it. */
    ByteBuffer input() {
        return input;
    }

    long inputAddress() {
        return inputAddress;
    }

    /** Takes over a connection, and closes it if there is no room. */
    void admit(ByteStream stream, Port port, InetSocketAddress local, InetSocketAddress remote) {
        Peer peer = new Peer(port, local.getAddress(), remote.getAddress());
        Limits limits = processor.limits();
        QueueQuota.Reservation reservation;
        try {
            reservation = processor.quota().reserve(peer.address(), Inbox.costOf(limits.queueEntries(), limits));
        } catch (QueueQuota.NoRoomException refusal) {
            PeerLog.warn("refused " + peer + ": " + refusal.getMessage());
            stream.close();
            return;
        }
        if (queues.isEmpty()) {
            scheduleDeadlineCheck();
        }
        TcpQueue queue = new TcpQueue(this, stream, peer, reservation, local, remote);
        queues.add(queue);
        queue.start();
    }

    void flushSoon(TcpQueue queue) {
        withOutput.add(queue);
    }

    void forget(TcpQueue queue) {
        queues.remove(queue);
        if (queues.isEmpty()) {
            deadlineCheck.cancel();
        }
    }

    void closeOverdue(long nowNs) {
        List.copyOf(queues).forEach(queue -> queue.closeIfOverdue(nowNs));
    }

    private void scheduleDeadlineCheck() {
        deadlineCheck = loop.scheduleTimeout(DEADLINE_CHECK_INTERVAL.toNanos(), () -> {
            scheduleDeadlineCheck();
            closeOverdue(loop.nowNs());
        });
    }

    private final class Turn implements Task {
        @Override
        public int poll(long nowNs) {
            return 0;
        }

        @Override
        public int flush(long nowNs) {
            int work = withOutput.size();
            for (int left = work; left > 0; left--) {
                withOutput.remove().flush();
            }
            return work;
        }

        @Override
        public long nextDeadlineNs() {
            return withOutput.isEmpty() ? NEVER : loop.nowNs();
        }
    }
}
