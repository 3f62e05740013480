package io.nvmeof.target.transport.tcp;

import io.netty.channel.unix.Socket;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import io.nvmeof.target.core.CapsuleProcessor;
import io.nvmeof.target.core.Peer;
import io.nvmeof.target.core.PeerLog;
import io.nvmeof.target.core.Port;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Serves NVMe/TCP on one reactor: admits connections, writes each turn's output, and ends those that stall. */
public final class TcpBinding {
    private static final int INPUT_BYTES = 256 * 1024;
    private static final Duration DEADLINE_CHECK_INTERVAL = Duration.ofSeconds(2);

    private final Reactor reactor;
    private final CapsuleProcessor processor;
    private final ByteBuffer input = ByteBuffer.allocateDirect(INPUT_BYTES);
    private final long inputAddress = MemorySegment.ofBuffer(input).address();
    private final Set<TcpQueue> queues = new LinkedHashSet<>();
    private final ArrayDeque<TcpQueue> withOutput = new ArrayDeque<>();
    private Timer deadlineCheck = Timer.NONE;

    /** Call it on the reactor, which is the processor's. */
    public TcpBinding(Reactor reactor, CapsuleProcessor processor) {
        this.reactor = reactor;
        this.processor = processor;
        reactor.add(new Turn());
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

    /** Takes over a connection. Any thread may call it. */
    void adopt(Socket socket, Port port) {
        reactor.execute(() -> {
            if (!admit(socket, port)) {
                WatchedSocket.discard(socket);
            }
        });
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

    private boolean admit(Socket socket, Port port) {
        InetSocketAddress local = socket.localAddress();
        InetSocketAddress remote = socket.remoteAddress();
        if (local == null || remote == null) {
            // The host has already reset the connection.
            return false;
        }
        Peer peer = new Peer(port, local.getAddress(), remote.getAddress());
        Optional<String> refusal =
                tune(socket).or(() -> processor.quota().reserve(peer.address(), Inbox.maxBytes(processor.limits())));
        if (refusal.isPresent()) {
            PeerLog.warn("refused " + peer + ": " + refusal.get());
            return false;
        }
        if (queues.isEmpty()) {
            scheduleDeadlineCheck();
        }
        TcpQueue queue = new TcpQueue(this, socket, peer, local, remote);
        queues.add(queue);
        queue.start(reactor);
        return true;
    }

    private static Optional<String> tune(Socket socket) {
        try {
            socket.setTcpNoDelay(true);
            socket.setKeepAlive(true);
            return Optional.empty();
        } catch (IOException failure) {
            return Optional.of(WatchedSocket.describe(failure));
        }
    }

    private void scheduleDeadlineCheck() {
        deadlineCheck = reactor.schedule(DEADLINE_CHECK_INTERVAL.toNanos(), () -> {
            scheduleDeadlineCheck();
            closeOverdue(reactor.nowNs());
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
            return withOutput.isEmpty() ? NEVER : reactor.nowNs();
        }
    }
}
