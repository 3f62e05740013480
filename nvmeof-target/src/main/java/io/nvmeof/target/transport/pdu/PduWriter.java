package io.nvmeof.target.transport.pdu;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.nvmeof.target.spec.TcpPdu;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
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
    private final byte[] headerBytes = new byte[TcpPdu.IC_HEADER_BYTES];
    private final UnsafeBuffer header = new UnsafeBuffer(headerBytes);
    private final UnsafeBuffer chunkView = new UnsafeBuffer(new byte[0]);
    private final CRC32C crc = new CRC32C();
    private @Nullable ByteBuf chunk;
    private int digests;
    private int alignmentBytes = Integer.BYTES;

    public PduWriter(Channel channel) {
        this.channel = channel;
    }

    /**
     * Applies what the two ends agreed on.
     *
     * @param digestFlags the digest flags of {@link TcpPdu}
     * @param dataAlignment what the peer sent as {@link TcpPdu#IC_DATA_ALIGNMENT}, already checked
     */
    public void configure(int digestFlags, int dataAlignment) {
        digests = digestFlags;
        alignmentBytes = (dataAlignment + 1) * Integer.BYTES;
    }

    /** Returns a zeroed header, for the caller to fill in past the common part before it calls {@code finish}. */
    public MutableDirectBuffer begin(int type, int flags) {
        int length = TcpPdu.headerBytes(type);
        Arrays.fill(headerBytes, 0, length, (byte) 0);
        header.putByte(TcpPdu.TYPE, (byte) type);
        header.putByte(TcpPdu.FLAGS, (byte) flags);
        header.putByte(TcpPdu.HEADER_LENGTH, (byte) length);
        return header;
    }

    /** Ends a PDU that has no data. */
    public void finish() {
        finish(header, 0, 0);
    }

    /** Ends a PDU with a copy of this data. */
    public void finish(DirectBuffer data, int offset, int length) {
        int type = header.getByte(TcpPdu.TYPE);
        boolean negotiated = PduReader.hasDigests(type);
        int used = negotiated ? digests & (length > 0 ? digests : TcpPdu.FLAG_HEADER_DIGEST) : 0;
        boolean hasHeaderDigest = (used & TcpPdu.FLAG_HEADER_DIGEST) != 0;
        boolean hasDataDigest = (used & TcpPdu.FLAG_DATA_DIGEST) != 0;
        int headerLength = TcpPdu.headerBytes(type);
        int headerEnd = headerLength + (hasHeaderDigest ? TcpPdu.DIGEST_BYTES : 0);
        boolean padded = negotiated && length > 0;
        int dataOffset = padded ? Math.ceilDiv(headerEnd, alignmentBytes) * alignmentBytes : headerEnd;
        int totalBytes = dataOffset + length + (hasDataDigest ? TcpPdu.DIGEST_BYTES : 0);

        header.putByte(TcpPdu.FLAGS, (byte) (header.getByte(TcpPdu.FLAGS) | used));
        header.putByte(TcpPdu.DATA_OFFSET, (byte) (padded ? dataOffset : 0));
        header.putInt(TcpPdu.TOTAL_LENGTH, totalBytes);

        ByteBuf output = chunkWithRoom(totalBytes);
        int start = output.writerIndex();
        chunkView.putBytes(start, headerBytes, 0, headerLength);
        if (hasHeaderDigest) {
            crc.reset();
            crc.update(headerBytes, 0, headerLength);
            chunkView.putInt(start + headerLength, (int) crc.getValue());
        }
        chunkView.setMemory(start + headerEnd, dataOffset - headerEnd, (byte) 0);
        chunkView.putBytes(start + dataOffset, data, offset, length);
        if (hasDataDigest) {
            crc.reset();
            crc.update(output.internalNioBuffer(start + dataOffset, length));
            chunkView.putInt(start + dataOffset + length, (int) crc.getValue());
        }
        output.writerIndex(start + totalBytes);
    }

    /** Adds a termination PDU of this type. */
    public void terminate(int type, PduException error, DirectBuffer faultyHeader) {
        MutableDirectBuffer termination = begin(type, 0);
        termination.putShort(TcpPdu.TERMINATE_STATUS, (short) error.status());
        termination.putInt(TcpPdu.TERMINATE_INFORMATION, error.information());
        finish(faultyHeader, 0, Math.min(faultyHeader.capacity(), TcpPdu.TERMINATE_MAX_DATA_BYTES));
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
