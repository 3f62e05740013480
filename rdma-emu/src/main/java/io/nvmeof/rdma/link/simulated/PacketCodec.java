package io.nvmeof.rdma.link.simulated;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.codec.Packets;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** Turns frames into the bytes of a RoCEv2 datagram, and back. */
final class PacketCodec {
    private static final int IPV4_ID = 0;
    private static final int MAX_PACKET_BYTES = Frame.MAX_HEADER_BYTES + PathMtu.MTU_4096.bytes() + Icrc.LENGTH;

    private final MemorySegment memory = Arena.ofAuto().allocate(MAX_PACKET_BYTES);
    private final UnsafeBuffer packet = new UnsafeBuffer(memory.asByteBuffer());
    private final Icrc icrc = new Icrc();
    private final Frame incoming = new Frame();

    byte[] encode(Frame frame) {
        int headerLength = frame.headerLength();
        int payloadEnd = headerLength + frame.payloadLength();
        int pad = Bth.padFor(frame.payloadLength());
        packet.putBytes(0, frame.header(), 0, headerLength);
        MemorySegment.copy(frame.payload(), frame.payloadOffset(), memory, headerLength, frame.payloadLength());
        packet.setMemory(payloadEnd, pad, (byte) 0);
        packet.putInt(payloadEnd + pad, checksum(frame, frame.payloadLength()), LITTLE_ENDIAN);
        byte[] bytes = new byte[payloadEnd + pad + Icrc.LENGTH];
        packet.getBytes(0, bytes);
        return bytes;
    }

    /** The frame is valid until the next call. Null means that the packet was damaged, and has been counted. */
    @Nullable
    Frame decode(Gid source, Gid destination, byte[] bytes, Counters counters) {
        packet.putBytes(0, bytes);
        incoming.setAddresses(source, destination);
        Counter drop = Packets.parse(incoming, memory, 0, bytes.length);
        if (drop == null && Packets.icrc(incoming) != checksum(incoming, Packets.paddedLength(incoming))) {
            drop = Counter.DROP_BAD_ICRC;
        }
        if (drop != null) {
            counters.increment(drop);
            return null;
        }
        return incoming;
    }

    private int checksum(Frame frame, int payloadLength) {
        icrc.setPath(
                frame.sourceHigh(), frame.sourceLow(), frame.destinationHigh(), frame.destinationLow(), Icrc.UDP_PORT);
        int headerLength = frame.headerLength();
        return icrc.compute(IPV4_ID, packet, headerLength, memory.address() + headerLength, payloadLength);
    }
}
