package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.Gid;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.agrona.concurrent.UnsafeBuffer;

/** The RoCEv2 packets that Linux hosts and targets exchanged over Soft-RoCE, from pcap files among the resources. */
public final class Captures {
    public static final String IPV4_LINUX_6_1 = "rdma-ipv4-linux-6.1.pcap";
    public static final String IPV4_LINUX_6_12 = "rdma-ipv4-linux-6.12.pcap";
    public static final String IPV6_DISCOVER = "rdma-ipv6-discover.pcap";

    private static final int PCAP_MAGIC = 0xA1B2_C3D4;
    private static final int PCAP_HEADER_BYTES = 24;
    private static final int RECORD_HEADER_BYTES = 16;
    private static final int RECORD_LENGTH_OFFSET = 8;
    private static final int ETHERTYPE_OFFSET = 12;
    private static final int ETHERNET_HEADER_BYTES = 14;
    private static final int ETHERTYPE_IPV4 = 0x0800;
    private static final int ETHERTYPE_IPV6 = 0x86DD;
    private static final int IPV4_ID_OFFSET = 4;
    private static final int PROTOCOL_UDP = 17;
    private static final int UDP_DESTINATION_OFFSET = 2;
    private static final int UDP_LENGTH_OFFSET = 4;
    private static final int UDP_HEADER_BYTES = 8;

    private record IpLayout(int headerBytes, int protocolOffset, int sourceOffset, int addressBytes) {
        static final IpLayout V4 = new IpLayout(20, 9, 12, 4);
        static final IpLayout V6 = new IpLayout(40, 6, 8, 16);
    }

    /**
     * One packet.
     *
     * @param ipv4Id zero for IPv6
     * @param bytes off-heap, from the BTH through the ICRC
     */
    public record Packet(Gid source, Gid destination, int sourcePort, int ipv4Id, UnsafeBuffer bytes) {
        public Opcode opcode() {
            return requireNonNull(Bth.opcode(bytes), "unknown opcode");
        }

        public int headerLength() {
            return opcode().headerLength();
        }

        public long payloadAddress() {
            return bytes.addressOffset() + headerLength();
        }

        /** Without padding. */
        public int payloadLength() {
            return bytes.capacity() - headerLength() - Bth.padCount(bytes) - Icrc.LENGTH;
        }

        /** A copy of the payload; on QP1 that is the management datagram. */
        public byte[] payload() {
            byte[] payload = new byte[payloadLength()];
            bytes.getBytes(headerLength(), payload);
            return payload;
        }

        public int icrc() {
            return bytes.getInt(bytes.capacity() - Icrc.LENGTH, LITTLE_ENDIAN);
        }
    }

    private Captures() {}

    public static List<String> names() {
        return List.of(IPV4_LINUX_6_1, IPV4_LINUX_6_12, IPV6_DISCOVER);
    }

    /** The RoCEv2 packets of one capture, in order. */
    public static List<Packet> read(String name) {
        try (InputStream in = requireNonNull(Captures.class.getResourceAsStream("/captures/" + name), name)) {
            return parse(ByteBuffer.wrap(in.readAllBytes()).order(LITTLE_ENDIAN));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static List<Packet> parse(ByteBuffer file) throws IOException {
        if (file.getInt(0) != PCAP_MAGIC) {
            throw new IOException("not a little-endian pcap file");
        }
        List<Packet> packets = new ArrayList<>();
        int offset = PCAP_HEADER_BYTES;
        while (offset < file.limit()) {
            int length = file.getInt(offset + RECORD_LENGTH_OFFSET);
            parseFrame(file.slice(offset + RECORD_HEADER_BYTES, length)).ifPresent(packets::add);
            offset += RECORD_HEADER_BYTES + length;
        }
        return packets;
    }

    private static Optional<Packet> parseFrame(ByteBuffer frame) throws IOException {
        int ethertype = frame.getChar(ETHERTYPE_OFFSET);
        if (ethertype != ETHERTYPE_IPV4 && ethertype != ETHERTYPE_IPV6) {
            return Optional.empty();
        }
        IpLayout layout = ethertype == ETHERTYPE_IPV4 ? IpLayout.V4 : IpLayout.V6;
        ByteBuffer ip = frame.position(ETHERNET_HEADER_BYTES).slice();
        ByteBuffer udp = ip.position(layout.headerBytes()).slice();
        if (ip.get(layout.protocolOffset()) != PROTOCOL_UDP || udp.getChar(UDP_DESTINATION_OFFSET) != Icrc.UDP_PORT) {
            return Optional.empty();
        }
        int length = udp.getChar(UDP_LENGTH_OFFSET) - UDP_HEADER_BYTES;
        ByteBuffer bytes = ByteBuffer.allocateDirect(length).put(udp.slice(UDP_HEADER_BYTES, length));
        return Optional.of(new Packet(
                address(ip, layout.sourceOffset(), layout.addressBytes()),
                address(ip, layout.sourceOffset() + layout.addressBytes(), layout.addressBytes()),
                udp.getChar(0),
                ethertype == ETHERTYPE_IPV4 ? ip.getChar(IPV4_ID_OFFSET) : 0,
                new UnsafeBuffer(bytes)));
    }

    private static Gid address(ByteBuffer ip, int offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        ip.get(offset, bytes);
        return Gid.of(InetAddress.getByAddress(bytes));
    }
}
