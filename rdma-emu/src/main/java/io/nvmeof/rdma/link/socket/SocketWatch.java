package io.nvmeof.rdma.link.socket;

import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.nvmeof.rdma.loop.Reactor;
import org.jspecify.annotations.Nullable;

/** A socket's place in its reactor's epoll set, level-triggered. Belongs to that reactor. */
public final class SocketWatch implements EpollIoHandle {
    private static final EpollIoOps IN_AND_OUT = EpollIoOps.EPOLLIN.with(EpollIoOps.EPOLLOUT);

    private final FileDescriptor fd;
    private final Runnable onReadable;
    private final Runnable onWritable;
    private final Runnable onReactorClosed;
    private @Nullable IoRegistration registration;
    private boolean watchingWritable;

    public SocketWatch(int fd, Runnable onReadable, Runnable onWritable, Runnable onReactorClosed) {
        this.fd = new FileDescriptor(fd);
        this.onReadable = onReadable;
        this.onWritable = onWritable;
        this.onReactorClosed = onReactorClosed;
    }

    public void register(Reactor reactor) {
        registration = reactor.eventLoop().register(this).syncUninterruptibly().getNow();
        submitInterest();
    }

    public void watchWritable(boolean wanted) {
        if (wanted != watchingWritable) {
            watchingWritable = wanted;
            submitInterest();
        }
    }

    public void cancel() {
        if (registration != null) {
            registration.cancel();
        }
    }

    @Override
    public FileDescriptor fd() {
        return fd;
    }

    @Override
    public void handle(IoRegistration source, IoEvent event) {
        EpollIoOps ready = ((EpollIoEvent) event).ops();
        // Only a read clears a pending error.
        if (ready.contains(EpollIoOps.EPOLLIN) || ready.contains(EpollIoOps.EPOLLERR)) {
            onReadable.run();
        }
        if (ready.contains(EpollIoOps.EPOLLOUT)) {
            onWritable.run();
        }
    }

    @Override
    public void close() {
        onReactorClosed.run();
    }

    private void submitInterest() {
        if (registration != null) {
            registration.submit(watchingWritable ? IN_AND_OUT : EpollIoOps.EPOLLIN);
        }
    }
}
