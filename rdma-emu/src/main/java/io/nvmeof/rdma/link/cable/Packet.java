package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.congestion.Probe;
import io.nvmeof.rdma.link.Annex;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.agrona.BitUtil;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** A frame under way, or a PFC frame. It belongs to one queue at a time, and goes back to its pool at the end. */
public final class Packet {
    /** Where a real end's packet leaves a model. */
    public interface Exit {
        /** Takes the packet, which has got through. */
        void accept(Packet packet);

        /** The frame is valid only during this call. */
        void onDrop(Frame frame, DropCause cause);
    }

    /** Where the payload starts in a packet's memory, after the headers. */
    static final int PAYLOAD_OFFSET = BitUtil.CACHE_LINE_LENGTH;

    private static final int ADAPTER_MASK = 0xFFFF;

    private static final MemorySegment ZEROS = Arena.ofAuto()
            .allocate(PAYLOAD_OFFSET + PathMtu.MTU_4096.bytes(), PAYLOAD_OFFSET)
            .asReadOnly();

    private final PacketPool pool;
    private final MemorySegment memory;
    private final Frame frame = new Frame();

    public Framing framing = Framing.ROCE_V2;
    public int networkBytes;
    public int frameBytes;

    /** The same for all packets that go to one queue pair, as a UDP source port would be. */
    public long routeHash;

    /** Where switches write their telemetry, if its sender wants that. */
    public @Nullable List<Probe.Hop> hops;

    /** The index of the adapter that it is bound for. */
    public int destination;

    /** For a real end's packet: the adapter that it came from, and where it goes when it leaves the model. */
    public int origin;

    public @Nullable Exit exit;

    /** The priorities that a PFC frame speaks of, and zero in any other. */
    public int pfcPriorities;

    /** Those among them that it pauses, for so many quanta. It resumes the others. */
    public int pausedPriorities;

    public int quanta;

    /** Where the switch that holds the packet has put it. */
    public int priority;

    public int ingressPort;

    long arrivalNs;

    /** The one behind it in a {@link PacketQueue}. */
    @Nullable
    Packet next;

    Packet(PacketPool pool, MemorySegment memory) {
        this.pool = pool;
        this.memory = memory;
        frame.header().wrap(memory.address(), Frame.MAX_HEADER_BYTES);
    }

    /** Which of a fabric's adapters has the address that ends so. */
    private static int adapterOf(long addressLow) {
        return (int) (addressLow - 1) & ADAPTER_MASK;
    }

    int payloadCapacity() {
        return (int) memory.byteSize() - PAYLOAD_OFFSET;
    }

    /** The one copy that a payload takes on its way. A blank packet keeps only its length. */
    void copyFrom(Frame original, Framing newFraming, boolean blank) {
        int payloadLength = original.payloadLength();
        if (!blank) {
            original.copyPayloadTo(memory, PAYLOAD_OFFSET, payloadLength);
        }
        frame.copyFrom(original);
        frame.setPayload(blank ? ZEROS : memory, PAYLOAD_OFFSET, payloadLength);
        framing = newFraming;
        networkBytes = framing.networkBytes(frame.headerLength(), payloadLength);
        Annex annex = frame.annex();
        frameBytes = framing.frameBytes(annex == null ? networkBytes : networkBytes + annex.wireBytes());
        hops = annex instanceof Annex.Data data && data.probe() != null
                ? data.probe().hops()
                : null;
        routeHash = Hashing.hash(frame.sourceLow())
                ^ (frame.destinationLow() << Integer.SIZE)
                ^ Bth.destination(frame.header());
        destination = adapterOf(frame.destinationLow());
        exit = null;
        pfcPriorities = 0;
        priority = 0;
    }

    /** Valid until {@link #release}. */
    public Frame frame() {
        return frame;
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
        int trafficClass = frame.trafficClass();
        return framing.routable() && TrafficClass.isEcnCapable(trafficClass) && !TrafficClass.isMarked(trafficClass);
    }

    public void mark() {
        frame.setTrafficClass(TrafficClass.marked(frame.trafficClass()));
    }

    /** Releases a packet that is lost. */
    public void drop(DropCause cause) {
        if (exit != null) {
            exit.onDrop(frame, cause);
        }
        release();
    }

    public void release() {
        pool.give(this);
    }
}
