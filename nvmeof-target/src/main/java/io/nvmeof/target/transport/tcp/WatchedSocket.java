package io.nvmeof.target.transport.tcp;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.Socket;
import io.nvmeof.rdma.loop.Reactor;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A socket in its reactor's epoll set, level-triggered. It stands in for a Netty channel, whose pipeline wants a
 * {@code ByteBuf} and a queue entry for each piece that it writes.
 */
final class WatchedSocket implements EpollIoHandle {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedSocket.class);

    private final Socket socket;
    private final Consumer<EpollIoOps> onReady;
    private @Nullable IoRegistration registration;

    WatchedSocket(Socket socket, Consumer<EpollIoOps> onReady) {
        this.socket = socket;
        this.onReady = onReady;
    }

    /** Nothing is lost if closing fails, so that is only logged. */
    static void discard(Socket socket) {
        try {
            socket.close();
        } catch (IOException failure) {
            LOG.debug("could not close a socket", failure);
        }
    }

    /** Keeps the system's words, without the name of the call that Netty puts before them. */
    static String describe(IOException failure) {
        return String.valueOf(failure.getMessage()).replaceFirst("^.*failed[^:]*: ", "");
    }

    /** Call it on that reactor. */
    void register(Reactor reactor) {
        registration = reactor.eventLoop().register(this).syncUninterruptibly().getNow();
        watch(EpollIoOps.EPOLLIN);
    }

    void watch(EpollIoOps events) {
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
