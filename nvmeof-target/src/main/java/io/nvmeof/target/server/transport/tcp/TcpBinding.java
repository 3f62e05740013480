package io.nvmeof.target.server.transport.tcp;

import io.netty.channel.unix.Socket;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.queue.Port;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;

/** Serves NVMe/TCP on one reactor: turns accepted sockets into its queues. */
public final class TcpBinding {
    /** After this much silence the kernel probes the host, which may have asked for no NVMe keep-alive. */
    private static final Duration SILENCE_BEFORE_PROBE = Duration.ofSeconds(30);

    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(10);
    /** For which probes, or data, may go unacknowledged. It counts from the host's last segment. */
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private static final int IPPROTO_TCP = 6;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_USER_TIMEOUT = 18;

    private final Reactor reactor;
    private final TcpQueues queues;

    /** Call it on the reactor, which is the processor's. */
    public TcpBinding(Reactor reactor, CapsuleProcessor processor) {
        this.reactor = reactor;
        queues = new TcpQueues(processor);
    }

    /** Takes over a connection. Any thread may call it. */
    void adopt(Socket socket, Port port) {
        reactor.execute(() -> admit(socket, port));
    }

    TcpQueues queues() {
        return queues;
    }

    private void admit(Socket socket, Port port) {
        InetSocketAddress local = socket.localAddress();
        InetSocketAddress remote = socket.remoteAddress();
        if (local == null || remote == null) {
            // The host has already reset the connection.
            WatchedSocket.discard(socket);
            return;
        }
        try {
            tune(socket);
        } catch (IOException failure) {
            PeerLog.warn("refused " + remote.getHostString() + " over tcp: " + WatchedSocket.describe(failure));
            WatchedSocket.discard(socket);
            return;
        }
        queues.admit(new WatchedSocket(reactor, socket), port, local, remote);
    }

    private static void tune(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setIntOpt(IPPROTO_TCP, TCP_KEEPIDLE, (int) SILENCE_BEFORE_PROBE.toSeconds());
        socket.setIntOpt(IPPROTO_TCP, TCP_KEEPINTVL, (int) PROBE_INTERVAL.toSeconds());
        socket.setIntOpt(IPPROTO_TCP, TCP_USER_TIMEOUT, (int) PATIENCE.toMillis());
    }
}
