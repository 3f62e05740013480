package io.nvmeof.target.protocol.tcp;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Socket;
import io.nvmeof.rdma.link.socket.SocketWatch;
import io.nvmeof.rdma.loop.Reactor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TCP socket on a reactor. It stands in for a Netty channel, whose pipeline wants a {@code ByteBuf} and a queue entry
 * for each piece that it writes, and swallows an {@code Error}.
 */
public final class SocketStream implements ByteStream {
    private static final Logger LOG = LoggerFactory.getLogger(SocketStream.class);
    private static final int MAX_VECTORS_PER_WRITE = 1024;

    private final Reactor reactor;
    private final Socket socket;
    private @Nullable SocketWatch watch;

    public SocketStream(Reactor reactor, Socket socket) {
        this.reactor = reactor;
        this.socket = socket;
    }

    /** Starts to connect. The kernel takes no write until it has, and reports a failure to the next read or write. */
    public static SocketStream connect(Reactor reactor, InetSocketAddress address) throws IOException {
        Socket socket;
        try {
            socket = LinuxSocket.newSocketStream();
        } catch (ChannelException failure) {
            throw failure.getCause() instanceof IOException cause ? cause : new IOException(failure);
        }
        try {
            socket.setTcpNoDelay(true);
            socket.connect(address);
            return new SocketStream(reactor, socket);
        } catch (IOException failure) {
            discard(socket);
            throw failure;
        }
    }

    /** Nothing is lost if closing fails, so that is only logged. */
    public static void discard(Socket socket) {
        try {
            socket.close();
        } catch (IOException failure) {
            LOG.debug("could not close a socket", failure);
        }
    }

    @Override
    public void start(Runnable onReadable, Runnable onWritable) {
        watch = new SocketWatch(socket.intValue(), onReadable, onWritable, this::close);
        watch.register(reactor);
    }

    @Override
    public void watchWritable(boolean wanted) {
        if (watch != null) {
            watch.watchWritable(wanted);
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return socket.recv(into, 0, into.capacity());
    }

    @Override
    public long write(IoVectors vectors) throws IOException {
        // Once closed, the descriptor's number may be another file's.
        if (!socket.isOpen()) {
            throw new IOException("the socket is closed");
        }
        return socket.writevAddresses(vectors.arrayAddress(), Math.min(vectors.count(), MAX_VECTORS_PER_WRITE));
    }

    @Override
    public boolean leavesReadingToKernel() {
        return true;
    }

    /** Stops reporting until it is started again. */
    public void pause() {
        if (watch != null) {
            watch.cancel();
            watch = null;
        }
    }

    @Override
    public void close() {
        pause();
        discard(socket);
    }
}
