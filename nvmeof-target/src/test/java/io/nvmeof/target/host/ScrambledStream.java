package io.nvmeof.target.host;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.protocol.tcp.ByteStream;
import io.nvmeof.target.protocol.tcp.IoVectors;
import io.nvmeof.target.protocol.tcp.ScriptedStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A decorator shaped like TLS. Each end sends its key, and checks the other's on another thread. Then each byte travels
 * as two scrambled ones, so both directions need buffers, and nothing can be read in place.
 */
final class ScrambledStream implements ByteStream {
    private static final int BUFFER_BYTES = 16 * 1024;

    private final ByteStream socket;
    private final Loop loop;
    private final byte key;
    private final Supplier<CompletableFuture<?>> slowCheck;
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer received = ByteBuffer.allocate(64 * BUFFER_BYTES);
    private final ByteBuffer record = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final IoVectors unsent = new IoVectors(new UnsafeBuffer(ByteBuffer.allocateDirect(IoVectors.VECTOR_BYTES)));
    private Runnable onReadable;
    private Runnable onWritable;
    private IOException failure;
    private boolean greeted;
    private boolean ready;
    private boolean ended;
    private boolean wantsWritable;
    private boolean closed;

    ScrambledStream(ByteStream socket, Loop loop, int key, Supplier<CompletableFuture<?>> slowCheck) {
        this.socket = socket;
        this.loop = loop;
        this.key = (byte) key;
        this.slowCheck = slowCheck;
    }

    @Override
    public void start(Runnable newOnReadable, Runnable newOnWritable) {
        onReadable = newOnReadable;
        onWritable = newOnWritable;
        socket.start(this::onSocketReadable, this::onSocketWritable);
        send(record.clear().put(key));
    }

    @Override
    public void watchWritable(boolean wanted) {
        wantsWritable = wanted;
        socket.watchWritable(unsent.count() > 0 || (ready && wanted));
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (failure != null) {
            throw failure;
        }
        int count = ready ? Math.min(received.position() / 2, into.capacity()) : 0;
        received.flip();
        for (int i = 0; i < count; i++) {
            byte salt = received.get();
            into.put(i, (byte) (received.get() ^ salt ^ key));
        }
        received.compact();
        loop.execute(this::reportInput);
        return count == 0 && ended ? -1 : count;
    }

    @Override
    public long write(IoVectors vectors) {
        if (!ready || unsent.count() > 0) {
            return 0;
        }
        byte[] plain = ScriptedStream.gather(vectors, BUFFER_BYTES / 2);
        record.clear();
        for (int i = 0; i < plain.length; i++) {
            record.put((byte) i).put((byte) (plain[i] ^ i ^ key));
        }
        send(record);
        return plain.length;
    }

    @Override
    public void close() {
        closed = true;
        socket.close();
    }

    private void send(ByteBuffer filled) {
        unsent.add(MemorySegment.ofBuffer(filled.flip()).address(), filled.limit());
        socket.watchWritable(true);
    }

    private void onSocketWritable() {
        try {
            if (!closed && unsent.count() > 0) {
                unsent.skip(socket.write(unsent));
            }
        } catch (IOException e) {
            failure = e;
        }
        watchWritable(wantsWritable);
        if (ready && wantsWritable && unsent.count() == 0) {
            onWritable.run();
        }
        reportInput();
    }

    private void onSocketReadable() {
        try {
            int count = socket.read(scratch.clear());
            ended = count < 0;
            scratch.limit(Math.max(count, 0));
            if (!greeted && scratch.hasRemaining()) {
                greeted = true;
                byte peersKey = scratch.get();
                var _ = slowCheck.get().thenRunAsync(() -> loop.execute(() -> finishHandshake(peersKey)));
            }
            received.put(scratch);
        } catch (IOException e) {
            failure = e;
        }
        reportInput();
    }

    private void finishHandshake(byte peersKey) {
        ready = peersKey == key;
        if (!ready) {
            failure = new IOException("its key is wrong");
        }
        watchWritable(wantsWritable);
        reportInput();
    }

    private void reportInput() {
        if (!closed && (failure != null || ended || (ready && received.position() >= 2))) {
            onReadable.run();
        }
    }
}
