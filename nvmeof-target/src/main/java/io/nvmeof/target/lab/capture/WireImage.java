package io.nvmeof.target.lab.capture;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Ip;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Makes up the Ethernet frame in which a packet would have crossed a wire, with right lengths and checksums. */
final class WireImage {
    /** The transport pads a payload to whole words. */
    private static final int MAX_PAD_BYTES = Integer.BYTES - 1;

    static final int MAX_OVERHEAD_BYTES = Ethernet.HEADER_BYTES
            + Ethernet.TAG_BYTES
            + Ip.V6_HEADER_BYTES
            + Ip.UDP_HEADER_BYTES
            + MAX_PAD_BYTES
            + Icrc.LENGTH;

    private static final long LOCAL_MAC_PREFIX = 0x0200L << Integer.SIZE;

    /** IEEE 802.3 annex 31B: no bridge forwards it. */
    private static final long MAC_CONTROL_DESTINATION = 0x0180_C200_0001L;

    private static final byte IPV4_VERSION_AND_WORDS = 0x45;
    private static final short IPV4_DONT_FRAGMENT = 0x4000;
    private static final int IPV4_CHECKSUM = 10;
    private static final int IPV4_ID = 0;

    private static final int UDP_CHECKSUM = 6;
    private static final int TCP_CHECKSUM = 16;
    private static final int ALL_ONES = 0xFFFF;

    private final ByteBuffer wire =
            ByteBuffer.allocateDirect(MAX_OVERHEAD_BYTES + Frame.MAX_HEADER_BYTES + TcpTap.MAX_SEGMENT_BYTES);
    private final UnsafeBuffer view = new UnsafeBuffer();
    private final Icrc icrc = new Icrc();

    /** Valid until the next call. Past the payload that was kept, its bytes mean nothing. */
    DirectBuffer of(PacketEntry packet) {
        putEthernet(packet.source(), packet.destination());
        if (packet.carrier().vlan() != Carrier.UNTAGGED) {
            int priority = TrafficClass.priority(packet.trafficClass());
            wire.putShort((short) Ethernet.TYPE_VLAN).putShort((short)
                    (priority << Ethernet.TAG_PRIORITY_SHIFT | packet.carrier().vlan()));
        }
        switch (packet.carrier().protocol()) {
            case ROCE_V1 -> putRoceV1(packet);
            case ROCE_V2 -> putRoceV2(packet);
            case TCP -> putTcp(packet);
            case MAC_CONTROL -> putMacControl(packet);
            case NOTE -> throw new IllegalArgumentException("a note is no packet");
        }
        return finish();
    }

    /** An empty frame of no protocol, to hold a comment that found no packet. */
    DirectBuffer marker(Gid source, Gid destination) {
        putEthernet(source, destination);
        wire.putShort((short) Ethernet.TYPE_LOCAL_EXPERIMENTAL);
        return finish();
    }

    private DirectBuffer finish() {
        view.wrap(wire, 0, wire.position());
        return view;
    }

    private void putEthernet(Gid source, Gid destination) {
        wire.clear();
        putMac(destination);
        putMac(source);
    }

    /** Only a RoCEv1 address tells its MAC address. Others get a local one that ends as they do. */
    private void putMac(Gid address) {
        long madeUp = LOCAL_MAC_PREFIX | Integer.toUnsignedLong((int) address.low());
        long bits = MacAddress.of(address).map(MacAddress::bits).orElse(madeUp);
        wire.putShort((short) (bits >>> Integer.SIZE)).putInt((int) bits);
    }

    private void putMacControl(PacketEntry packet) {
        wire.putShort((short) Ethernet.TYPE_MAC_CONTROL);
        putHeaderAndPayload(packet);
        while (wire.position() < Ethernet.MIN_FRAME_WITHOUT_FCS_BYTES) {
            wire.put((byte) 0);
        }
        view.wrap(wire);
        Ethernet.putAddress(view, Ethernet.DESTINATION_OFFSET, MAC_CONTROL_DESTINATION);
    }

    private void putRoceV1(PacketEntry packet) {
        wire.putShort((short) Ethernet.TYPE_ROCE);
        putIpv6(packet, TrafficClass.withoutEcn(packet.trafficClass()), Ip.PROTOCOL_BTH, roceLength(packet));
        putRoce(packet);
    }

    private void putRoceV2(PacketEntry packet) {
        int length = Ip.UDP_HEADER_BYTES + roceLength(packet);
        int start = putIp(packet, Ip.PROTOCOL_UDP, length);
        wire.putShort((short) Icrc.UDP_PORT).putShort((short) Icrc.UDP_PORT);
        wire.putShort((short) length).putShort((short) 0);
        putRoce(packet);
        // RoCEv2 needs no UDP checksum, but decoders object to IPv6 without one.
        if (!packet.source().isIpv4()) {
            int checksum = transportChecksum(packet, Ip.PROTOCOL_UDP, start);
            wire.putShort(start + UDP_CHECKSUM, (short) (checksum == 0 ? ALL_ONES : checksum));
        }
    }

    private void putTcp(PacketEntry packet) {
        int start = putIp(packet, Ip.PROTOCOL_TCP, packet.header().capacity() + packet.payloadLength());
        putHeaderAndPayload(packet);
        wire.putShort(start + TCP_CHECKSUM, (short) transportChecksum(packet, Ip.PROTOCOL_TCP, start));
    }

    private static int roceLength(PacketEntry packet) {
        return packet.header().capacity() + packet.payloadLength() + Bth.padFor(packet.payloadLength()) + Icrc.LENGTH;
    }

    private void putRoce(PacketEntry packet) {
        putHeaderAndPayload(packet);
        for (int pad = Bth.padFor(packet.payloadLength()); pad > 0; pad--) {
            wire.put((byte) 0);
        }
        wire.order(LITTLE_ENDIAN).putInt(isWhole(packet) ? icrcOf(packet) : 0).order(BIG_ENDIAN);
    }

    private int icrcOf(PacketEntry packet) {
        Gid source = packet.source();
        Gid destination = packet.destination();
        DirectBuffer header = packet.header();
        icrc.setPath(source.high(), source.low(), destination.high(), destination.low(), Icrc.UDP_PORT);
        return packet.carrier().protocol() == Carrier.Protocol.ROCE_V1
                ? icrc.computeWithGrh(header, header.capacity(), packet.payloadAddress(), packet.payloadLength())
                : icrc.compute(IPV4_ID, header, header.capacity(), packet.payloadAddress(), packet.payloadLength());
    }

    private void putHeaderAndPayload(PacketEntry packet) {
        int end = wire.position() + packet.header().capacity() + packet.payloadLength();
        view.wrap(packet.header().addressOffset(), packet.header().capacity() + packet.keptPayloadLength());
        view.getBytes(0, wire, view.capacity());
        wire.position(end);
    }

    /** Starts with the Ethernet type, and returns where the header ends. */
    private int putIp(PacketEntry packet, byte protocol, int payloadLength) {
        if (!packet.source().isIpv4()) {
            wire.putShort((short) Ethernet.TYPE_IPV6);
            putIpv6(packet, packet.trafficClass(), protocol, payloadLength);
            return wire.position();
        }
        int start = wire.putShort((short) Ethernet.TYPE_IPV4).position();
        wire.put(IPV4_VERSION_AND_WORDS).put((byte) packet.trafficClass());
        wire.putShort((short) (Ip.V4_HEADER_BYTES + payloadLength));
        wire.putShort((short) IPV4_ID).putShort(IPV4_DONT_FRAGMENT);
        wire.put(Ip.HOP_LIMIT).put(protocol).putShort((short) 0);
        wire.putInt((int) packet.source().low())
                .putInt((int) packet.destination().low());
        wire.putShort(start + IPV4_CHECKSUM, (short) checksumFrom(start, 0));
        return wire.position();
    }

    /** RoCEv1's Global Route Header has the same layout. */
    private void putIpv6(PacketEntry packet, int trafficClass, byte protocol, int payloadLength) {
        wire.putInt(Ip.V6_VERSION << Ip.V6_VERSION_SHIFT | trafficClass << Ip.V6_CLASS_SHIFT);
        wire.putShort((short) payloadLength).put(protocol).put(Ip.HOP_LIMIT);
        wire.putLong(packet.source().high()).putLong(packet.source().low());
        wire.putLong(packet.destination().high()).putLong(packet.destination().low());
    }

    /** Both IP headers end with their two addresses, which the checksum covers too. */
    private int transportChecksum(PacketEntry packet, byte protocol, int start) {
        int addressBytes = packet.source().isIpv4() ? Integer.BYTES : Gid.BYTES;
        return isWhole(packet) ? checksumFrom(start - 2 * addressBytes, protocol + wire.position() - start) : 0;
    }

    /** RFC 1071, up to the present position. */
    private int checksumFrom(int start, int initial) {
        long sum = initial;
        int at = start;
        for (; at + Integer.BYTES <= wire.position(); at += Integer.BYTES) {
            sum += Integer.toUnsignedLong(wire.getInt(at));
        }
        for (int shift = Integer.SIZE - Byte.SIZE; at < wire.position(); shift -= Byte.SIZE) {
            sum += Byte.toUnsignedLong(wire.get(at++)) << shift;
        }
        while (sum > ALL_ONES) {
            sum = (sum & ALL_ONES) + (sum >>> Short.SIZE);
        }
        return (int) ~sum & ALL_ONES;
    }

    private static boolean isWhole(PacketEntry packet) {
        return packet.keptPayloadLength() == packet.payloadLength();
    }
}
