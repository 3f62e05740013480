package io.nvmeof.target.protocol.tcp;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Builds what comes before a PDU's data: the header with its lengths and flags, its digest, and padding. */
public final class PduFramer {
    /** The most that a PDU holds besides its data. */
    public static final int MAX_OVERHEAD_BYTES = 256;

    private final byte[] headerBytes = new byte[TcpPdu.IC_HEADER_BYTES];
    private final UnsafeBuffer header = new UnsafeBuffer(headerBytes);
    private final CRC32C crc = new CRC32C();
    private int digests;
    private int alignmentBytes = Integer.BYTES;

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

    /** Returns a zeroed header, for the caller to fill in past the common part. */
    public MutableDirectBuffer begin(int type, int flags) {
        int length = TcpPdu.headerBytes(type);
        Arrays.fill(headerBytes, 0, length, (byte) 0);
        header.putByte(TcpPdu.TYPE, (byte) type);
        header.putByte(TcpPdu.FLAGS, (byte) flags);
        header.putByte(TcpPdu.HEADER_LENGTH, (byte) length);
        return header;
    }

    /** Begins a termination PDU of this type, and returns how many bytes of the faulty header are its data. */
    public int beginTermination(int type, PduException error, DirectBuffer faultyHeader) {
        begin(type, 0).putShort(TcpPdu.TERMINATE_STATUS, (short) error.status());
        header.putInt(TcpPdu.TERMINATE_INFORMATION, error.information());
        return Math.min(faultyHeader.capacity(), TcpPdu.TERMINATE_MAX_DATA_BYTES);
    }

    /** Writes the PDU up to where its data starts, and returns how many bytes that is. */
    public int frame(MutableDirectBuffer output, int start, int dataBytes) {
        int type = header.getByte(TcpPdu.TYPE);
        boolean negotiated = PduReader.hasDigests(type);
        int used = negotiated ? digests & (dataBytes > 0 ? digests : TcpPdu.FLAG_HEADER_DIGEST) : 0;
        header.putByte(TcpPdu.FLAGS, (byte) (header.getByte(TcpPdu.FLAGS) | used));

        boolean hasHeaderDigest = (used & TcpPdu.FLAG_HEADER_DIGEST) != 0;
        int headerLength = TcpPdu.headerBytes(type);
        int headerEnd = headerLength + (hasHeaderDigest ? TcpPdu.DIGEST_BYTES : 0);
        boolean padded = negotiated && dataBytes > 0;
        int dataOffset = padded ? Math.ceilDiv(headerEnd, alignmentBytes) * alignmentBytes : headerEnd;
        header.putByte(TcpPdu.DATA_OFFSET, (byte) (padded ? dataOffset : 0));
        header.putInt(TcpPdu.TOTAL_LENGTH, dataOffset + dataBytes + (hasDataDigest() ? TcpPdu.DIGEST_BYTES : 0));

        output.putBytes(start, headerBytes, 0, headerLength);
        if (hasHeaderDigest) {
            crc.reset();
            crc.update(headerBytes, 0, headerLength);
            output.putInt(start + headerLength, (int) crc.getValue());
        }
        if (dataOffset > headerEnd) {
            output.setMemory(start + headerEnd, dataOffset - headerEnd, (byte) 0);
        }
        return dataOffset;
    }

    /** Whether the PDU that was framed last ends with the {@link #digestOf} its data. */
    public boolean hasDataDigest() {
        return (header.getByte(TcpPdu.FLAGS) & TcpPdu.FLAG_DATA_DIGEST) != 0;
    }

    /** Consumes the remaining bytes. */
    public int digestOf(ByteBuffer data) {
        crc.reset();
        crc.update(data);
        return (int) crc.getValue();
    }
}
