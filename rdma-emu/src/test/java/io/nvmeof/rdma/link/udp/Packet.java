package io.nvmeof.rdma.link.udp;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/** A packet as a value, to send and to compare with what arrived. Bytes are in hexadecimal. */
record Packet(Gid source, Gid destination, int trafficClass, String header, String payload) {
    private static final HexFormat HEX = HexFormat.of();
    private static final int QUEUE_PAIR = 18;
    private static final int MAD_BYTES = 256;
    private static final int MAD_HEADER_BYTES = 24;

    static Gid randomLoopback() {
        return new Gid(0, Gid.lowOfIpv4(ThreadLocalRandom.current().nextInt(0x7F10_0000, 0x7FFF_0000)));
    }

    /** SENDs with these payload lengths, and PSNs from zero. */
    static List<Packet> series(Gid source, Gid destination, int... lengths) {
        return IntStream.range(0, lengths.length)
                .mapToObj(psn -> of(source, destination, Opcode.SEND_ONLY, QUEUE_PAIR, psn, lengths[psn]))
                .toList();
    }

    static List<Packet> run(Gid source, Gid destination, int count, int length) {
        return series(
                source,
                destination,
                IntStream.generate(() -> length).limit(count).toArray());
    }

    static Packet of(Gid source, Gid destination, Opcode opcode, int queuePair, int psn, int length) {
        SplittableRandom random = new SplittableRandom(psn);
        byte[] header = new byte[opcode.headerLength()];
        byte[] payload = new byte[length];
        random.nextBytes(header);
        random.nextBytes(payload);
        Bth.put(new UnsafeBuffer(header), opcode, length, queuePair, psn, false);
        return new Packet(source, destination, 0, HEX.formatHex(header), HEX.formatHex(payload));
    }

    static Packet management(Gid source, Gid destination, int communicationId) {
        return management(source, destination, communicationId, MAD_BYTES);
    }

    static Packet management(Gid source, Gid destination, int communicationId, int length) {
        Packet blank = of(source, destination, Opcode.DATAGRAM_SEND, Bth.MANAGEMENT_QUEUE_PAIR, 0, length);
        byte[] mad = HEX.parseHex(blank.payload);
        ByteBuffer.wrap(mad).putInt(MAD_HEADER_BYTES, communicationId);
        return new Packet(source, destination, 0, blank.header, HEX.formatHex(mad));
    }

    static Packet copyOf(Frame frame) {
        byte[] header = new byte[frame.headerLength()];
        frame.header().getBytes(0, header);
        MemorySegment payload = frame.payload().asSlice(frame.payloadOffset(), frame.payloadLength());
        return new Packet(
                new Gid(frame.sourceHigh(), frame.sourceLow()),
                new Gid(frame.destinationHigh(), frame.destinationLow()),
                frame.trafficClass(),
                HEX.formatHex(header),
                HEX.formatHex(payload.toArray(ValueLayout.JAVA_BYTE)));
    }

    Packet withTrafficClass(int value) {
        return new Packet(source, destination, value, header, payload);
    }

    /** Fills a claimed frame, and returns the memory that holds its payload. */
    MemorySegment fill(Frame frame, Arena arena) {
        MemorySegment memory = arena.allocateFrom(ValueLayout.JAVA_BYTE, HEX.parseHex("ee" + payload + "ee"));
        frame.header().putBytes(0, HEX.parseHex(header));
        frame.setHeaderLength(header.length() / 2);
        frame.setAddresses(source, destination);
        frame.setPayload(memory, 1, payload.length() / 2);
        return memory;
    }

    /** The UDP payload, as it must be with this source port and IPv4 ID. */
    byte[] onWire(int sourcePort, int ipv4Id) {
        byte[] bytes = HEX.parseHex(header + payload);
        int padded = BitUtil.align(bytes.length, Integer.BYTES);
        UnsafeBuffer packet = new UnsafeBuffer(ByteBuffer.allocateDirect(padded + Icrc.LENGTH));
        packet.putBytes(0, bytes);
        Icrc icrc = new Icrc();
        icrc.setPath(source.high(), source.low(), destination.high(), destination.low(), sourcePort);
        int checksum =
                icrc.compute(ipv4Id, packet, Bth.LENGTH, packet.addressOffset() + Bth.LENGTH, padded - Bth.LENGTH);
        packet.putInt(padded, checksum, LITTLE_ENDIAN);
        byte[] wire = new byte[packet.capacity()];
        packet.getBytes(0, wire);
        return wire;
    }
}
