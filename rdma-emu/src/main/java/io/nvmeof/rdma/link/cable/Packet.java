package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;
import org.agrona.collections.Hashing;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A frame under way, or a PFC frame. It belongs to one queue at a time, and goes back to its pool at the end. */
public final class Packet {
    /** Where the payload starts in a packet's memory, after the headers. */
    static final int PAYLOAD_OFFSET = BitUtil.CACHE_LINE_LENGTH;

    private static final MemorySegment ZEROS = Arena.ofAuto()
            .allocate(PAYLOAD_OFFSET + PathMtu.MTU_4096.bytes(), PAYLOAD_OFFSET)
            .asReadOnly();

    private final PacketPool pool;
    private final MemorySegment memory;
    private final UnsafeBuffer header;
    private int headerLength;
    private int payloadLength;
    private boolean blank;
    private int flow;
    private long sourceHigh;
    private long sourceLow;
    private long destinationHigh;

    public long destinationLow;
    public Framing framing = Framing.ROCE_V2;
    public int trafficClass;
    public int networkBytes;
    public int frameBytes;

    /** The same for all packets that go to one queue pair, as a UDP source port would be. */
    public long routeHash;

    /** The priorities that a PFC frame speaks of, and zero in any other. */
    public int pfcPriorities;

    /** Those among them that it pauses, for so many quanta. It resumes the others. */
    public int pausedPriorities;

    public int quanta;

    /** Where the switch that holds the packet has put it. */
    public int priority;

    public int ingressPort;

    long arrivalNs;

    @Nullable
    Packet next;

    Packet(PacketPool pool, MemorySegment memory) {
        this.pool = pool;
        this.memory = memory;
        header = new UnsafeBuffer(memory.address(), Frame.MAX_HEADER_BYTES);
    }

    int payloadCapacity() {
        return (int) memory.byteSize() - PAYLOAD_OFFSET;
    }

    /** The one copy that a payload takes on its way. A blank packet keeps only its length. */
    void copyFrom(Frame frame, Framing newFraming, boolean isBlank) {
        blank = isBlank;
        headerLength = frame.headerLength();
        payloadLength = frame.payloadLength();
        header.putBytes(0, frame.header(), 0, headerLength);
        if (!blank) {
            MemorySegment.copy(frame.payload(), frame.payloadOffset(), memory, PAYLOAD_OFFSET, payloadLength);
        }
        sourceHigh = frame.sourceHigh();
        sourceLow = frame.sourceLow();
        destinationHigh = frame.destinationHigh();
        destinationLow = frame.destinationLow();
        trafficClass = frame.trafficClass();
        framing = newFraming;
        networkBytes = framing.networkBytes(headerLength, payloadLength);
        frameBytes = framing.frameBytes(networkBytes);
        flow = frame.flow();
        routeHash = Hashing.hash(sourceLow) ^ (destinationLow << Integer.SIZE) ^ Bth.destination(header);
        pfcPriorities = 0;
        priority = 0;
    }

    /** The frame refers to this packet's payload, so it is valid only until {@link #release}. */
    public void showIn(Frame frame) {
        frame.header().putBytes(0, header, 0, headerLength);
        frame.setHeaderLength(headerLength);
        frame.setPayload(blank ? ZEROS : memory, PAYLOAD_OFFSET, payloadLength);
        frame.setSource(sourceHigh, sourceLow);
        frame.setDestination(destinationHigh, destinationLow);
        frame.setTrafficClass(trafficClass);
        frame.setFlow(flow);
    }

    public void becomePfcFrame(int priorities, int paused, int pauseQuanta) {
        pfcPriorities = priorities;
        pausedPriorities = paused;
        quanta = pauseQuanta;
        networkBytes = 0;
        frameBytes = Ethernet.MIN_FRAME_WITH_FCS_BYTES;
    }

    /** Whether it has an IP header that invites a mark, and has none yet. */
    public boolean isMarkable() {
        return framing.routable() && TrafficClass.isEcnCapable(trafficClass) && !TrafficClass.isMarked(trafficClass);
    }

    public void mark() {
        trafficClass = TrafficClass.marked(trafficClass);
    }

    public void release() {
        pool.give(this);
    }
}
