package io.nvmeof.target.server.transport.tcp;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.Socket;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.protocol.tcp.SocketErrors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A socket in its reactor's epoll set, level-triggered. It stands in for a Netty channel, whose pipeline wants a
 * {@code ByteBuf} and a queue entry for each piece that it writes.
 */
final class WatchedSocket implements ByteStream, EpollIoHandle {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedSocket.class);

    private final Reactor reactor;
    private final Socket socket;
    private Consumer<EpollIoOps> onReady = _ -> {};
    private @Nullable IoRegistration registration;

    WatchedSocket(Reactor reactor, Socket socket) {
        this.reactor = reactor;
        this.socket = socket;
    }

    /** Nothing is lost if closing fails, so that is only logged. */
    static void discard(Socket socket) {
        try {
            socket.close();
        } catch (IOException failure) {
            LOG.debug("could not close a socket", failure);
        }
    }

    static String describe(IOException failure) {
        return SocketErrors.systemWords(String.valueOf(failure.getMessage()));
    }

    @Override
    public void start(Consumer<EpollIoOps> newOnReady) {
        onReady = newOnReady;
        registration = reactor.eventLoop().register(this).syncUninterruptibly().getNow();
        watch(EpollIoOps.EPOLLIN);
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        return socket.recv(into, 0, into.capacity());
    }

    @Override
    public long write(long vectorsAddress, int vectorCount) throws IOException {
        return socket.writevAddresses(vectorsAddress, vectorCount);
    }

    @Override
    public void watch(EpollIoOps events) {
        if (registration != null) {
            registration.submit(events);
        }
    }

    @Override
    public Socket fd() {
        return socket;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        onReady.accept(((EpollIoEvent) event).ops());
    }

    @Override
    public void close() {
        if (registration != null) {
            registration.cancel();
            registration = null;
        }
        discard(socket);
    }
}
