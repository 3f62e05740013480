package io.nvmeof.target.lab.capture;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;

/** A file of whole records, up to a limit. One thread writes it, and any may ask how far it has come. */
final class BoundedFile implements AutoCloseable {
    /** What is kept free for {@link #appendLast}. */
    private static final int LAST_RECORD_BYTES = 512;

    private static final int STAGING_BYTES = 1 << 20;

    /** What is in the file. */
    record Extent(long bytes, long records) {}

    private final SeekableByteChannel channel;
    private final long limitBytes;
    private final ByteBuffer staging = ByteBuffer.allocateDirect(STAGING_BYTES);
    private volatile Extent written = new Extent(0, 0);
    private int stagedRecords;
    private boolean full;

    BoundedFile(SeekableByteChannel channel, long limitBytes) {
        this.channel = channel;
        this.limitBytes = limitBytes;
    }

    Extent written() {
        return written;
    }

    /** Whether a record has not fitted. None is taken after that, so that the file has no gap. */
    boolean isFull() {
        return full;
    }

    /** Adds a packet or a command. */
    void appendCounted(DirectBuffer record) throws IOException {
        append(record);
        if (!full) {
            stagedRecords++;
        }
    }

    void append(DirectBuffer record) throws IOException {
        full |= written.bytes() + staging.position() + record.capacity() > limitBytes - LAST_RECORD_BYTES;
        if (!full) {
            stage(record);
        }
    }

    /** Adds a short summary, even to a full file. */
    void appendLast(DirectBuffer record) throws IOException {
        stage(record);
        flush();
    }

    /** After a failure the file still ends with a whole record. */
    void flush() throws IOException {
        if (staging.position() == 0) {
            return;
        }
        staging.flip();
        try {
            while (staging.hasRemaining()) {
                channel.write(staging);
            }
        } catch (IOException failure) {
            channel.truncate(written.bytes());
            throw failure;
        }
        written = new Extent(written.bytes() + staging.limit(), written.records() + stagedRecords);
        staging.clear();
        stagedRecords = 0;
    }

    @Override
    public void close() throws IOException {
        BufferUtil.free(staging);
        channel.close();
    }

    private void stage(DirectBuffer record) throws IOException {
        if (record.capacity() > staging.remaining()) {
            flush();
        }
        record.getBytes(0, staging, record.capacity());
    }
}
