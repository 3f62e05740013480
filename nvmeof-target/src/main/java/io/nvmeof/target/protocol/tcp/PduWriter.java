package io.nvmeof.target.protocol.tcp;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Frames PDUs and packs them into pooled off-heap buffers, so that a turn's output leaves in one write. It copies data,
 * and computes digests over the copy: the source is free as soon as a call returns, and may be a file mapping.
 */
public final class PduWriter {
    private static final int FIRST_CHUNK_BYTES = 16 * 1024;
    private static final int LATER_CHUNK_BYTES = 256 * 1024;

    private final Channel channel;
    private final PduFramer framer = new PduFramer();
    private final UnsafeBuffer chunkView = new UnsafeBuffer(new byte[0]);
    private @Nullable ByteBuf chunk;

    public PduWriter(Channel channel) {
        this.channel = channel;
    }

    /** Applies what the two ends agreed on, as {@link PduFramer#configure} does. */
    public void configure(int digestFlags, int dataAlignment) {
        framer.configure(digestFlags, dataAlignment);
    }

    /** Returns a zeroed header, for the caller to fill in past the common part before it calls {@code finish}. */
    public MutableDirectBuffer begin(int type, int flags) {
        return framer.begin(type, flags);
    }

    /** Ends a PDU that has no data. */
    public void finish() {
        finish(chunkView, 0, 0);
    }

    /** Ends a PDU with a copy of this data. */
    public void finish(DirectBuffer data, int offset, int length) {
        ByteBuf output = chunkWithRoom(length + PduFramer.MAX_OVERHEAD_BYTES);
        int dataStart = output.writerIndex() + framer.frame(chunkView, output.writerIndex(), length);
        int end = dataStart + length;
        chunkView.putBytes(dataStart, data, offset, length);
        if (framer.hasDataDigest()) {
            chunkView.putInt(end, framer.digestOf(output.internalNioBuffer(dataStart, length)));
            end += TcpPdu.DIGEST_BYTES;
        }
        output.writerIndex(end);
    }

    /** Adds a termination PDU of this type. */
    public void terminate(int type, PduException error, DirectBuffer faultyHeader) {
        finish(faultyHeader, 0, framer.beginTermination(type, error, faultyHeader));
    }

    /** Whether PDUs wait for a {@link #flush}. */
    public boolean hasPending() {
        return chunk != null;
    }

    /** Sends what has been finished. Call it also before closing, or on a closed channel, to return the buffer. */
    public void flush() {
        if (chunk != null) {
            handOver(chunk);
            channel.flush();
        }
    }

    private ByteBuf chunkWithRoom(int bytes) {
        ByteBuf current = chunk;
        if (current != null && current.writableBytes() >= bytes) {
            return current;
        }
        if (current != null) {
            handOver(current);
        }
        int capacity = Math.max(bytes, current == null ? FIRST_CHUNK_BYTES : LATER_CHUNK_BYTES);
        ByteBuf fresh = channel.alloc().directBuffer(capacity, capacity);
        ByteBuffer memory = fresh.internalNioBuffer(0, capacity);
        chunkView.wrap(memory, memory.position(), capacity);
        chunk = fresh;
        return fresh;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports failure to the pipeline.
    private void handOver(ByteBuf full) {
        chunk = null;
        channel.write(full, channel.voidPromise());
    }
}
