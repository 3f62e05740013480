package io.nvmeof.target.protocol.tcp;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A stream with no loop. The test delivers its input, and says how much output it takes. */
public final class ScriptedStream implements ByteStream {
    public long roomBytes = Long.MAX_VALUE;

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();
    private Runnable onReadable = () -> {};
    private Runnable onWritable = () -> {};
    private byte[] input = new byte[0];
    private boolean closed;

    /** A copy of the first bytes. */
    public static byte[] gather(IoVectors vectors, long mostBytes) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int index = 0; index < vectors.count() && all.size() < mostBytes; index++) {
            byte[] piece = new byte[(int) Math.min(vectors.length(index), mostBytes - all.size())];
            new UnsafeBuffer(vectors.address(index), piece.length).getBytes(0, piece);
            all.writeBytes(piece);
        }
        return all.toByteArray();
    }

    public void deliver(byte[] bytes) {
        input = bytes;
        if (!closed) {
            onReadable.run();
        }
    }

    public void makeRoom(long bytes) {
        roomBytes = bytes;
        onWritable.run();
    }

    public byte[] takeOutput() {
        byte[] bytes = output.toByteArray();
        output.reset();
        return bytes;
    }

    @Override
    public void start(Runnable newOnReadable, Runnable newOnWritable) {
        onReadable = newOnReadable;
        onWritable = newOnWritable;
    }

    @Override
    public void watchWritable(boolean wanted) {}

    @Override
    public int read(ByteBuffer into) {
        into.put(0, input);
        return input.length;
    }

    @Override
    public long write(IoVectors vectors) {
        byte[] bytes = gather(vectors, roomBytes);
        output.writeBytes(bytes);
        roomBytes -= bytes.length;
        return bytes.length;
    }

    @Override
    public void close() {
        closed = true;
    }
}
