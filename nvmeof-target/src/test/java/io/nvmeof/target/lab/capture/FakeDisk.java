package io.nvmeof.target.lab.capture;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.util.concurrent.Semaphore;

/** A file in memory, on a disk that can fill up or stall. */
final class FakeDisk implements SeekableByteChannel {
    private final ByteArrayOutputStream contents = new ByteArrayOutputStream();
    private final Semaphore turning = new Semaphore(1);
    private final int capacityBytes;
    private volatile boolean open = true;

    FakeDisk(int capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    byte[] contents() {
        return contents.toByteArray();
    }

    void stall() {
        turning.acquireUninterruptibly();
    }

    void resume() {
        turning.release();
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        stall();
        resume();
        byte[] taken = new byte[Math.min(source.remaining(), capacityBytes - contents.size())];
        if (taken.length == 0) {
            throw new IOException("No space left on device");
        }
        source.get(taken);
        contents.writeBytes(taken);
        return taken.length;
    }

    @Override
    public SeekableByteChannel truncate(long size) {
        byte[] all = contents();
        contents.reset();
        contents.write(all, 0, (int) size);
        return this;
    }

    @Override
    public long size() {
        return contents.size();
    }

    @Override
    public long position() {
        return size();
    }

    @Override
    public SeekableByteChannel position(long position) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int read(ByteBuffer destination) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        open = false;
    }
}
