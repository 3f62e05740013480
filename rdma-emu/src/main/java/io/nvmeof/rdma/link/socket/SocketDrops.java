package io.nvmeof.rdma.link.socket;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.loop.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Learns what the kernel dropped because a socket's receive buffer was full. It belongs to the socket's loop. */
public final class SocketDrops {
    private static final Logger LOG = LoggerFactory.getLogger(SocketDrops.class);
    private static final Duration CHECK_DELAY = Duration.ofMillis(200);

    private final Loop loop;
    private final NativeSocket socket;
    private final Counters counters;
    private final AtomicBoolean warned;
    private final String warning;
    private int knownDrops;
    private boolean checkDue;
    private boolean closed;

    /**
     * Watches a socket whose buffer has been set.
     *
     * @param askedBytes the buffer that was asked for
     * @param warned shared by the sockets for which one warning is enough
     */
    public SocketDrops(Loop loop, NativeSocket socket, int askedBytes, AtomicBoolean warned, Counters counters)
            throws IOException {
        this.loop = loop;
        this.socket = socket;
        this.warned = warned;
        this.counters = counters;
        // Linux reports twice what it granted.
        warning = warning(socket.description(), socket.get(SocketOption.SO_RCVBUF) / 2, askedBytes);
    }

    /** Call it when the socket has had input. Only such a socket can overflow, so an idle one costs nothing. */
    public void onInput() {
        if (!checkDue) {
            checkDue = true;
            loop.schedule(CHECK_DELAY.toNanos(), this::check);
        }
    }

    public void close() {
        closed = true;
    }

    static String warning(String socketName, int grantedBytes, int askedBytes) {
        String cure = grantedBytes < askedBytes
                ? "run `sysctl -w net.core.rmem_max=" + askedBytes + "` and restart"
                : "raise --socket-buffer, and net.core.rmem_max to match";
        return "the kernel dropped packets because the " + grantedBytes / 1024 + " KiB receive buffer of " + socketName
                + " was full, which stalls I/O; " + cure;
    }

    private void check() {
        checkDue = false;
        int drops = closed ? knownDrops : socket.dropCount();
        if (drops != knownDrops) {
            counters.add(Counter.DROP_SOCKET_BUFFER, Integer.toUnsignedLong(drops - knownDrops));
            knownDrops = drops;
            if (!warned.getAndSet(true)) {
                LOG.warn(warning);
            }
        }
    }
}
