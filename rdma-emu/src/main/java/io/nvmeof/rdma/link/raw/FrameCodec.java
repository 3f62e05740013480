package io.nvmeof.rdma.link.raw;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Ip;
import java.lang.foreign.MemorySegment;
import java.util.OptionalInt;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One station's RoCEv1 frames: Ethernet, the Global Route Header (GRH), a packet and its ICRC. The GRH has the layout
 * of an IPv6 header. No switch marks it, so the ECN bits are neither sent nor believed.
 */
final class FrameCodec {
    static final int MAX_FRAME_BYTES =
            Ethernet.HEADER_BYTES + Ethernet.TAG_BYTES + Ip.GRH_BYTES + PacketCodec.MAX_PACKET_BYTES;

    private static final int CLASS_MASK = 0xFF;
    private static final int LENGTH_OFFSET = 4;
    private static final int NEXT_HEADER_OFFSET = 6;
    private static final int HOP_LIMIT_OFFSET = 7;
    private static final int SOURCE_OFFSET = 8;
    private static final int DESTINATION_OFFSET = 24;

    private final UnsafeBuffer wire = new UnsafeBuffer();
    private final PacketCodec packets = new PacketCodec(/* roceV1= */ true);
    private final long ownMac;
    private final Gid ownGid;
    private final OptionalInt vlan;

    FrameCodec(MacAddress own, OptionalInt vlan) {
        ownMac = own.bits();
        ownGid = own.gid();
        this.vlan = vlan;
    }

    /** Only a tag can carry a priority. */
    int priorityOf(int trafficClass) {
        return vlan.isPresent() ? TrafficClass.priority(trafficClass) : 0;
    }

    boolean canSend(Frame frame) {
        long peerLow = frame.destinationLow();
        return frame.isFrom(ownGid) && MacAddress.owns(MacAddress.bitsOf(peerLow), frame.destinationHigh(), peerLow);
    }

    /** Writes at most {@link #MAX_FRAME_BYTES} to off-heap memory, and returns how many. */
    int encode(Frame frame, MemorySegment memory, int offset) {
        wire.wrap(memory.address() + offset, MAX_FRAME_BYTES);
        int grh = putEthernetHeader(frame);
        int transport = grh + Ip.GRH_BYTES;
        int packetLength = packets.encode(frame, memory, (long) offset + transport);

        int trafficClass = TrafficClass.withoutEcn(frame.trafficClass());
        wire.putInt(grh, Ip.V6_VERSION << Ip.V6_VERSION_SHIFT | trafficClass << Ip.V6_CLASS_SHIFT, BIG_ENDIAN);
        Ethernet.putShort(wire, grh + LENGTH_OFFSET, packetLength);
        wire.putByte(grh + NEXT_HEADER_OFFSET, Ip.PROTOCOL_BTH);
        wire.putByte(grh + HOP_LIMIT_OFFSET, Ip.HOP_LIMIT);
        putGid(grh + SOURCE_OFFSET, frame.sourceHigh(), frame.sourceLow());
        putGid(grh + DESTINATION_OFFSET, frame.destinationHigh(), frame.destinationLow());
        return transport + packetLength;
    }

    /**
     * Points the frame at a received Ethernet frame, whose tag the kernel has already taken out.
     *
     * @return null if the packet is intact and for this station, otherwise the counter under which to drop it
     */
    @Nullable
    Counter decode(Frame frame, MemorySegment memory, int offset, int length) {
        int grh = Ethernet.HEADER_BYTES;
        int transport = grh + Ip.GRH_BYTES;
        if (length < transport) {
            return Counter.DROP_MALFORMED;
        }
        wire.wrap(memory.address() + offset, length);
        int firstWord = wire.getInt(grh, BIG_ENDIAN);
        int packetLength = Ethernet.getShort(wire, grh + LENGTH_OFFSET);
        if (firstWord >>> Ip.V6_VERSION_SHIFT != Ip.V6_VERSION
                || wire.getByte(grh + NEXT_HEADER_OFFSET) != Ip.PROTOCOL_BTH
                || packetLength > length - transport) {
            return Counter.DROP_MALFORMED;
        }
        frame.setTrafficClass(TrafficClass.withoutEcn((firstWord >>> Ip.V6_CLASS_SHIFT) & CLASS_MASK));
        frame.setSource(getLong(grh + SOURCE_OFFSET), getLong(grh + SOURCE_OFFSET + Long.BYTES));
        frame.setDestination(getLong(grh + DESTINATION_OFFSET), getLong(grh + DESTINATION_OFFSET + Long.BYTES));
        long sourceMac = Ethernet.getAddress(wire, Ethernet.SOURCE_OFFSET);
        if (!frame.isTo(ownGid) || !MacAddress.owns(sourceMac, frame.sourceHigh(), frame.sourceLow())) {
            return Counter.DROP_WRONG_ADDRESS;
        }
        return packets.decode(frame, memory, (long) offset + transport, packetLength);
    }

    /** Returns the header's length. */
    private int putEthernetHeader(Frame frame) {
        Ethernet.putAddress(wire, Ethernet.DESTINATION_OFFSET, MacAddress.bitsOf(frame.destinationLow()));
        Ethernet.putAddress(wire, Ethernet.SOURCE_OFFSET, ownMac);
        int type = Ethernet.TYPE_OFFSET;
        if (vlan.isPresent()) {
            int tag = priorityOf(frame.trafficClass()) << Ethernet.TAG_PRIORITY_SHIFT | vlan.getAsInt();
            Ethernet.putShort(wire, type, Ethernet.TYPE_VLAN);
            Ethernet.putShort(wire, type + Short.BYTES, tag);
            type += Ethernet.TAG_BYTES;
        }
        Ethernet.putShort(wire, type, Ethernet.TYPE_ROCE);
        return type + Short.BYTES;
    }

    private void putGid(int offset, long high, long low) {
        wire.putLong(offset, high, BIG_ENDIAN);
        wire.putLong(offset + Long.BYTES, low, BIG_ENDIAN);
    }

    private long getLong(int offset) {
        return wire.getLong(offset, BIG_ENDIAN);
    }
}
