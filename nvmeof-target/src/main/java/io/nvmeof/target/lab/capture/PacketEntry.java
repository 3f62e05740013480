package io.nvmeof.target.lab.capture;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A packet in a spool's ring: fixed fields, then its comment, its transport header, and as much payload as is kept.
 *
 * @param header a view of the ring, which the payload follows
 * @param payloadLength as it was on the wire
 */
record PacketEntry(
        long timeNs,
        Gid source,
        Gid destination,
        int interfaceId,
        int flow,
        Carrier carrier,
        int trafficClass,
        Direction direction,
        @Nullable String comment,
        DirectBuffer header,
        int payloadLength,
        int keptPayloadLength) {
    /** Sockets' buffers and the ring are both known by their addresses. */
    static final MemorySegment ALL_MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final int TIME = 0;
    private static final int SOURCE_HIGH = 8;
    private static final int SOURCE_LOW = 16;
    private static final int DESTINATION_HIGH = 24;
    private static final int DESTINATION_LOW = 32;
    private static final int INTERFACE = 40;
    private static final int FLOW = 44;
    private static final int PAYLOAD_LENGTH = 48;
    private static final int COMMENT_LENGTH = 52;
    private static final int VLAN = 56;
    private static final int HEADER_LENGTH = 60;
    private static final int TRAFFIC_CLASS = 61;
    private static final int PROTOCOL = 62;
    private static final int OUTBOUND = 63;
    private static final int COMMENT = 64;

    private static final int MAX_COMMENT_CHARACTERS = 600;
    private static final byte[] NO_COMMENT = {};
    private static final List<Carrier.Protocol> PROTOCOLS = List.of(Carrier.Protocol.values());

    /** Where a packet was seen. */
    record Place(int interfaceId, Carrier carrier) {}

    /** Allocates only for a comment. Returns false if the ring had no room. */
    static boolean put(
            Spool spool, Place place, Frame frame, Direction direction, long timeNs, @Nullable String comment) {
        byte[] text = comment == null ? NO_COMMENT : shorten(comment).getBytes(StandardCharsets.UTF_8);
        int keptBytes = Math.min(frame.payloadLength(), spool.options().snapBytes());
        int payloadOffset = COMMENT + text.length + frame.headerLength();
        int at = spool.claim(payloadOffset + keptBytes);
        if (at == Spool.NO_ROOM) {
            return false;
        }
        // An entry that is never committed would block the ring.
        try {
            MutableDirectBuffer ring = spool.buffer();
            ring.putLong(at + TIME, timeNs);
            ring.putLong(at + SOURCE_HIGH, frame.sourceHigh());
            ring.putLong(at + SOURCE_LOW, frame.sourceLow());
            ring.putLong(at + DESTINATION_HIGH, frame.destinationHigh());
            ring.putLong(at + DESTINATION_LOW, frame.destinationLow());
            ring.putInt(at + INTERFACE, place.interfaceId());
            ring.putInt(at + FLOW, frame.flow());
            ring.putInt(at + PAYLOAD_LENGTH, frame.payloadLength());
            ring.putInt(at + COMMENT_LENGTH, text.length);
            ring.putInt(at + VLAN, place.carrier().vlan());
            ring.putByte(at + HEADER_LENGTH, (byte) frame.headerLength());
            ring.putByte(at + TRAFFIC_CLASS, (byte) frame.trafficClass());
            ring.putByte(at + PROTOCOL, (byte) PROTOCOLS.indexOf(place.carrier().protocol()));
            ring.putByte(at + OUTBOUND, (byte) (direction == Direction.OUT ? 1 : 0));
            ring.putBytes(at + COMMENT, text);
            ring.putBytes(at + COMMENT + text.length, frame.header(), 0, frame.headerLength());
            long destination = ring.addressOffset() + at + payloadOffset;
            frame.copyPayloadTo(ALL_MEMORY, destination, keptBytes);
        } finally {
            spool.commit(at);
        }
        return true;
    }

    static String shorten(String comment) {
        return comment.substring(0, Math.min(comment.length(), MAX_COMMENT_CHARACTERS));
    }

    static PacketEntry read(DirectBuffer entry) {
        int commentLength = entry.getInt(COMMENT_LENGTH);
        int headerLength = entry.getByte(HEADER_LENGTH);
        return new PacketEntry(
                entry.getLong(TIME),
                new Gid(entry.getLong(SOURCE_HIGH), entry.getLong(SOURCE_LOW)),
                new Gid(entry.getLong(DESTINATION_HIGH), entry.getLong(DESTINATION_LOW)),
                entry.getInt(INTERFACE),
                entry.getInt(FLOW),
                new Carrier(PROTOCOLS.get(entry.getByte(PROTOCOL)), entry.getInt(VLAN)),
                Byte.toUnsignedInt(entry.getByte(TRAFFIC_CLASS)),
                entry.getByte(OUTBOUND) == 0 ? Direction.IN : Direction.OUT,
                commentLength == 0 ? null : entry.getStringWithoutLengthUtf8(COMMENT, commentLength),
                new UnsafeBuffer(entry, COMMENT + commentLength, headerLength),
                entry.getInt(PAYLOAD_LENGTH),
                entry.capacity() - COMMENT - commentLength - headerLength);
    }

    long payloadAddress() {
        return header.addressOffset() + header.capacity();
    }
}
