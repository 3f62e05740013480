package io.nvmeof.target.server.transport.tcp;

import io.netty.channel.epoll.EpollIoOps;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** What a queue needs of its connection. Nothing blocks, and all of it belongs to the queue's loop. */
interface ByteStream {
    /** From now on tells the handler, again and again, while there is something to read. */
    void start(Consumer<EpollIoOps> onReady);

    /** Replaces the events that the handler hears of. */
    void watch(EpollIoOps events);

    /** Fills the buffer from its start, and returns with how many bytes; negative at the end of the stream. */
    int read(ByteBuffer into) throws IOException;

    /** Writes what it can from an array of {@code struct iovec}, and returns how many bytes. */
    long write(long vectorsAddress, int vectorCount) throws IOException;

    void close();
}
