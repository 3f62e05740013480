package io.nvmeof.rdma.link;

import io.nvmeof.rdma.Gid;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;

/** One packet between a device and its link: transport headers, a reference to the payload, and addresses. Reused. */
public final class Frame {
    /** The longest run of transport headers: BTH, RETH and immediate data. */
    public static final int MAX_HEADER_BYTES = 32;

    private final UnsafeBuffer header = new UnsafeBuffer(new byte[MAX_HEADER_BYTES]);
    private int headerLength;
    private MemorySegment payload = MemorySegment.NULL;
    private long payloadOffset;
    private int payloadLength;
    private boolean payloadUnstable;
    private long sourceHigh;
    private long sourceLow;
    private long destinationHigh;
    private long destinationLow;
    private int trafficClass;
    private int flow;
    private boolean refused;

    /**
     * The BTH at index 0, then the extension headers that its opcode calls for. A link may wrap this buffer around its
     * own memory, and so have headers written or read in place.
     */
    public UnsafeBuffer header() {
        return header;
    }

    public int headerLength() {
        return headerLength;
    }

    public void setHeaderLength(int length) {
        headerLength = length;
    }

    /** The off-heap memory that holds the payload, without padding. */
    public MemorySegment payload() {
        return payload;
    }

    public long payloadOffset() {
        return payloadOffset;
    }

    public int payloadLength() {
        return payloadLength;
    }

    /** Whether the link must copy the payload during {@link Link#send}, and checksum only its copy. */
    public boolean isPayloadUnstable() {
        return payloadUnstable;
    }

    public void setPayload(MemorySegment memory, long offset, int length) {
        payload = memory;
        payloadOffset = offset;
        payloadLength = length;
        payloadUnstable = false;
    }

    public void clearPayload() {
        setPayload(MemorySegment.NULL, 0, 0);
    }

    /**
     * Copies the first bytes of the payload. Pages of a file mapping may have gone, and the copy then has undefined
     * bytes: whoever registered the mapping has to check it afterwards.
     */
    public void copyPayloadTo(MemorySegment destination, long offset, int length) {
        try {
            MemorySegment.copy(payload, payloadOffset, destination, offset, length);
            if (payloadUnstable) {
                // The JVM reports the fault on its way back from the next native method, and this one is cheap.
                var _ = Thread.holdsLock(this);
            }
        } catch (InternalError fault) {
            if (!payloadUnstable) {
                throw fault;
            }
        }
    }

    /** For memory that is about to be reused, or a file mapping: a checksum over a truncated one kills the JVM. */
    public void markPayloadUnstable() {
        payloadUnstable = true;
    }

    /** The first half of the sender's {@link Gid}. Halves are kept apart so that receiving allocates nothing. */
    public long sourceHigh() {
        return sourceHigh;
    }

    public long sourceLow() {
        return sourceLow;
    }

    public long destinationHigh() {
        return destinationHigh;
    }

    public long destinationLow() {
        return destinationLow;
    }

    public void setSource(long high, long low) {
        sourceHigh = high;
        sourceLow = low;
    }

    public void setDestination(long high, long low) {
        destinationHigh = high;
        destinationLow = low;
    }

    public void setAddresses(Gid source, Gid destination) {
        setSource(source.high(), source.low());
        setDestination(destination.high(), destination.low());
    }

    public boolean isFrom(Gid address) {
        return sourceLow == address.low() && sourceHigh == address.high();
    }

    public boolean isTo(Gid address) {
        return destinationLow == address.low() && destinationHigh == address.high();
    }

    /** Takes on another frame's headers and addresses, and refers to its payload as an unstable one. */
    public void copyFrom(Frame other) {
        header.putBytes(0, other.header, 0, other.headerLength);
        headerLength = other.headerLength;
        setPayload(other.payload, other.payloadOffset, other.payloadLength);
        markPayloadUnstable();
        copyEnvelopeFrom(other);
    }

    /** Takes on what travels outside the transport headers: addresses, traffic class and flow. */
    public void copyEnvelopeFrom(Frame other) {
        setSource(other.sourceHigh, other.sourceLow);
        setDestination(other.destinationHigh, other.destinationLow);
        trafficClass = other.trafficClass;
        flow = other.flow;
    }

    /** Whether the device is to treat this incoming packet as if no receive were posted. */
    public boolean isRefused() {
        return refused;
    }

    public void setRefused(boolean refused) {
        this.refused = refused;
    }

    /**
     * The number of the connected queue pair that sends it. A link keeps flows out of each other's batches: a peer
     * with several threads takes a whole batch on one of them, and would get the rest of it out of order.
     */
    public int flow() {
        return flow;
    }

    public void setFlow(int flow) {
        this.flow = flow;
    }

    /** The IP header's byte of DSCP and ECN bits. */
    public int trafficClass() {
        return trafficClass;
    }

    public void setTrafficClass(int trafficClass) {
        this.trafficClass = trafficClass;
    }
}
