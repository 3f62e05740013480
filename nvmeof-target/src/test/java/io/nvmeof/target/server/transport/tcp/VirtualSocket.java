package io.nvmeof.target.server.transport.tcp;

import io.netty.channel.epoll.EpollIoOps;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.Peer;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;

/** A connection to a target in virtual time. The test is the host, and says how much it is ready to read. */
public final class VirtualSocket implements ByteStream {
    private static final int VECTOR_BYTES = 16;

    private final ArrayDeque<byte[]> segments = new ArrayDeque<>();
    private final Loop loop;
    private final Consumer<ByteBuffer> reader;
    private Consumer<EpollIoOps> onReady = _ -> {};
    private boolean watchesRoom;
    private long roomBytes = Long.MAX_VALUE;
    private boolean hungUp;
    private boolean closed;

    /** Where such sockets connect to. */
    public static final class Listener {
        private final TcpQueues queues;

        public Listener(CapsuleProcessor processor) {
            queues = new TcpQueues(processor);
        }

        /** The reader gets what the target writes. */
        public VirtualSocket connect(Peer peer, Consumer<ByteBuffer> reader) {
            VirtualSocket socket = new VirtualSocket(queues.processor().loop(), reader);
            InetSocketAddress local =
                    new InetSocketAddress(peer.reached(), peer.port().endpoint().port());
            queues.admit(socket, peer.port(), local, new InetSocketAddress(peer.address(), 1));
            return socket;
        }
    }

    private VirtualSocket(Loop loop, Consumer<ByteBuffer> reader) {
        this.loop = loop;
        this.reader = reader;
    }

    /** The target gets these bytes in a read of their own. */
    public void send(byte[] segment) {
        segments.add(segment);
        loop.execute(this::report);
    }

    public void setRoomBytes(long bytes) {
        roomBytes = bytes;
        loop.execute(this::report);
    }

    public void hangUp() {
        hungUp = true;
        loop.execute(this::report);
    }

    public boolean isOpen() {
        return !closed && !hungUp;
    }

    @Override
    public void start(Consumer<EpollIoOps> newOnReady) {
        onReady = newOnReady;
    }

    @Override
    public void watch(EpollIoOps events) {
        watchesRoom = events.contains(EpollIoOps.EPOLLOUT);
        loop.execute(this::report);
    }

    @Override
    public int read(ByteBuffer into) {
        byte[] segment = segments.poll();
        if (segment == null) {
            return -1;
        }
        int count = Math.min(segment.length, into.capacity());
        if (count < segment.length) {
            segments.addFirst(Arrays.copyOfRange(segment, count, segment.length));
        }
        into.put(0, segment, 0, count);
        loop.execute(this::report);
        return count;
    }

    @Override
    public long write(long vectorsAddress, int vectorCount) {
        UnsafeBuffer vectors = new UnsafeBuffer(vectorsAddress, vectorCount * VECTOR_BYTES);
        long written = 0;
        for (int at = 0; at < vectors.capacity() && roomBytes > 0; at += VECTOR_BYTES) {
            byte[] bytes = new byte[(int) Math.min(vectors.getLong(at + Long.BYTES), roomBytes)];
            new UnsafeBuffer(vectors.getLong(at), bytes.length).getBytes(0, bytes);
            loop.execute(() -> reader.accept(ByteBuffer.wrap(bytes)));
            roomBytes -= bytes.length;
            written += bytes.length;
        }
        loop.execute(this::report);
        return written;
    }

    @Override
    public void close() {
        closed = true;
    }

    private void report() {
        if (!closed && watchesRoom && roomBytes > 0) {
            onReady.accept(EpollIoOps.EPOLLOUT);
        }
        if (!closed && (hungUp || !segments.isEmpty())) {
            onReady.accept(EpollIoOps.EPOLLIN);
        }
    }
}
