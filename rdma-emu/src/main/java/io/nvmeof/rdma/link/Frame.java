package io.nvmeof.rdma.link;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.LentRegion;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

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
    private @Nullable LentRegion lender;
    private boolean repeated;
    private long sourceHigh;
    private long sourceLow;
    private long destinationHigh;
    private long destinationLow;
    private int trafficClass;
    private int flow;
    private boolean refused;
    private @Nullable Annex annex;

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
        lender = null;
    }

    /**
     * Makes a part of a lent region the payload, which is unstable.
     *
     * @param isRepeat whether it has been sent before, and may have been lost because its known checksums are wrong
     */
    public void setLentPayload(LentRegion region, int position, int length, boolean isRepeat) {
        setPayload(region.memory(), region.offset() + position, length);
        if (region.isLent()) {
            payloadUnstable = true;
            lender = region;
            repeated = isRepeat;
        }
    }

    /** The region that lends the payload, if one does. */
    public @Nullable LentRegion lender() {
        return lender;
    }

    /** Whether a lent payload must be checksummed anew. */
    public boolean isRepeated() {
        return repeated;
    }

    public void clearPayload() {
        setPayload(MemorySegment.NULL, 0, 0);
    }

    /** Copies the first bytes of the payload. If they were in pages that have gone, it gives zeros and returns false. */
    public boolean copyPayloadTo(MemorySegment destination, long offset, int length) {
        if (!payloadUnstable) {
            MemorySegment.copy(payload, payloadOffset, destination, offset, length);
            return true;
        }
        Objects.checkFromIndexSize(offset, length, destination.byteSize());
        boolean copied = (lender != null && length == payloadLength)
                ? lender.tryCopy(payloadOffset, destination.address() + offset, length)
                : tryCopyMapped(destination, offset, length);
        if (!copied) {
            destination.asSlice(offset, length).fill((byte) 0);
        }
        return copied;
    }

    private boolean tryCopyMapped(MemorySegment destination, long offset, int length) {
        try {
            MemorySegment.copy(payload, payloadOffset, destination, offset, length);
            // The JVM reports a fault on its way back from the next native method, and this one is cheap.
            var _ = Thread.holdsLock(this);
            return true;
        } catch (InternalError fault) {
            return false;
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
        lender = other.lender;
        repeated = true;
        copyEnvelopeFrom(other);
    }

    /** Takes on what travels outside the transport headers: addresses, traffic class, flow and annex. */
    public void copyEnvelopeFrom(Frame other) {
        setSource(other.sourceHigh, other.sourceLow);
        setDestination(other.destinationHigh, other.destinationLow);
        trafficClass = other.trafficClass;
        flow = other.flow;
        annex = other.annex;
    }

    public @Nullable Annex annex() {
        return annex;
    }

    /** Only for a link that {@link Link#carriesAnnexes}, which takes it off again as it sends the frame. */
    public void setAnnex(@Nullable Annex annex) {
        this.annex = annex;
    }

    /** Whether the device is to treat this incoming packet as if no receive were posted. */
    public boolean isRefused() {
        return refused;
    }

    public void setRefused(boolean refused) {
        this.refused = refused;
    }

    /** The number of the connected queue pair that sends it. */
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
