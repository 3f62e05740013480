package io.nvmeof.rdma.link.base;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Turns a frame into the bytes from its BTH through its ICRC, and back. One thread at a time. */
public final class PacketCodec {
    public static final int MAX_PAYLOAD_BYTES = PathMtu.MTU_4096.bytes();
    public static final int MAX_PACKET_BYTES = Frame.MAX_HEADER_BYTES + MAX_PAYLOAD_BYTES + Icrc.LENGTH;

    private static final int IPV4_ID = 0;

    private final UnsafeBuffer bytes = new UnsafeBuffer();
    private final Icrc icrc = new Icrc();
    private final boolean roceV1;

    /** A RoCEv1 packet's ICRC covers a GRH, and a RoCEv2 packet's the IP and UDP headers. */
    public PacketCodec(boolean roceV1) {
        this.roceV1 = roceV1;
    }

    /** Writes at most {@link #MAX_PACKET_BYTES} to off-heap memory, and returns how many. */
    public int encode(Frame frame, MemorySegment memory, long offset) {
        int payloadEnd = frame.headerLength() + frame.payloadLength();
        int pad = Bth.padFor(frame.payloadLength());
        long payloadOffset = offset + frame.headerLength();
        bytes.wrap(memory.address() + offset, payloadEnd + pad + Icrc.LENGTH);
        bytes.putBytes(0, frame.header(), 0, frame.headerLength());
        frame.copyPayloadTo(memory, payloadOffset, frame.payloadLength());
        bytes.setMemory(payloadEnd, pad, (byte) 0);
        int checksum = checksum(frame, memory.address() + payloadOffset, frame.payloadLength());
        bytes.putInt(payloadEnd + pad, checksum, LITTLE_ENDIAN);
        return bytes.capacity();
    }

    /** Like {@link #parse}, and checks the ICRC. The frame must have its addresses already. */
    public @Nullable Counter decode(Frame frame, MemorySegment memory, long offset, int length) {
        Counter drop = parse(frame, memory, offset, length);
        if (drop != null) {
            return drop;
        }
        int expected = checksum(frame, memory.address() + frame.payloadOffset(), paddedLength(frame));
        return icrc(frame) == expected ? null : Counter.DROP_BAD_ICRC;
    }

    /**
     * Points the frame at the bytes from a BTH through its ICRC, which is left for the link to check. The frame's header
     * buffer then views the whole packet.
     *
     * @return null if the packet is well formed, otherwise the counter under which to drop it
     */
    public static @Nullable Counter parse(Frame frame, MemorySegment memory, long offset, int length) {
        UnsafeBuffer packet = frame.header();
        packet.wrap(memory.address() + Objects.checkFromIndexSize(offset, length, memory.byteSize()), length);
        // A packet of another transport version is dropped in silence (IBA C9-36).
        if (length < Bth.LENGTH + Icrc.LENGTH || length % Integer.BYTES != 0 || !Bth.hasKnownVersion(packet)) {
            return Counter.DROP_MALFORMED;
        }
        Opcode opcode = Bth.opcode(packet);
        if (opcode == null) {
            return Counter.DROP_UNKNOWN_OPCODE;
        }
        int headerLength = opcode.headerLength();
        int paddedLength = length - headerLength - Icrc.LENGTH;
        int payloadLength = paddedLength - Bth.padCount(packet);
        if (payloadLength < 0 || paddedLength > MAX_PAYLOAD_BYTES) {
            return Counter.DROP_MALFORMED;
        }
        frame.setHeaderLength(headerLength);
        frame.setPayload(memory, offset + headerLength, payloadLength);
        return null;
    }

    /** The length of a parsed packet's payload with its pad bytes, all of which the ICRC covers. */
    public static int paddedLength(Frame frame) {
        return frame.header().capacity() - frame.headerLength() - Icrc.LENGTH;
    }

    /** The ICRC that a parsed packet carries. */
    public static int icrc(Frame frame) {
        return frame.header().getInt(frame.header().capacity() - Icrc.LENGTH, LITTLE_ENDIAN);
    }

    /** Tells the checksum the addresses that it covers. */
    public static void setPath(Icrc icrc, Frame frame, int sourcePort) {
        icrc.setPath(
                frame.sourceHigh(), frame.sourceLow(), frame.destinationHigh(), frame.destinationLow(), sourcePort);
    }

    private int checksum(Frame frame, long payloadAddress, int payloadLength) {
        setPath(icrc, frame, roceV1 ? 0 : Icrc.UDP_PORT);
        return roceV1
                ? icrc.computeWithGrh(frame.header(), frame.headerLength(), payloadAddress, payloadLength)
                : icrc.compute(IPV4_ID, frame.header(), frame.headerLength(), payloadAddress, payloadLength);
    }
}
