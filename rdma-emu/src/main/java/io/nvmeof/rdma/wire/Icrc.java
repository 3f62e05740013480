package io.nvmeof.rdma.wire;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.PathMtu;
import org.agrona.DirectBuffer;

/**
 * RoCEv2's invariant CRC, which ends every packet, low byte first. It covers the IP and UDP headers too, but for the
 * fields that a network may change. Those headers are rebuilt here from the path: no IP options, and "don't fragment".
 *
 * <p>Headers start at index 0 of their buffer. A payload is off-heap memory, read unchecked. It must not be a file
 * mapping: a checksum over a truncated one kills the JVM. An instance belongs to one thread.
 */
public final class Icrc {
    public static final int LENGTH = 4;
    /** The destination port of every RoCEv2 packet. */
    public static final int UDP_PORT = 4791;
    /** What {@link #solveId} returns for a damaged packet. */
    public static final int NO_ID = -1;

    /** Eight bytes of ones stand in for InfiniBand's local route header. */
    private static final int AFTER_ROUTE_HEADER = CrcRegister.addLong(CrcRegister.INITIAL, -1L);

    private static final int IPV4_ID_OFFSET = 4;
    private static final int MAX_ID = 0xFFFF;

    // Big-endian words with their variant fields set to ones, and zeros where a length or the ID goes.
    private static final int IPV4_VERSION_AND_CLASS = 0x45FF_0000;
    private static final int IPV4_DONT_FRAGMENT = 0x0000_4000;
    private static final int IPV4_TTL_PROTOCOL_AND_CHECKSUM = 0xFF11_FFFF;
    private static final int IPV6_VERSION_CLASS_AND_FLOW = 0x6FFF_FFFF;
    private static final int IPV6_PROTOCOL_AND_HOP_LIMIT = 0x0000_11FF;
    private static final int GRH_NEXT_HEADER_AND_HOP_LIMIT = 0x0000_1BFF;
    private static final int UDP_CHECKSUM = 0x0000_FFFF;
    /** The BTH's byte of congestion bits, in a little-endian word. */
    private static final long BTH_VARIANT_BYTE = 0xFF;

    /** More than the IP packet of any path MTU. */
    private static final int MAX_PACKET_BYTES = PathMtu.MTU_4096.bytes() + PathMtu.HEADROOM_BYTES;
    /** Entry n is the factor that takes a register back over n words of zeros. */
    private static final int[] REWIND = buildRewindFactors();

    private static final int PIECE_SHIFT = Integer.numberOfTrailingZeros(LentRegion.CHECKSUM_BYTES);

    private static final int KNOWN_HEADERS = 256;
    /** Spreads the usual lengths, which differ by multiples of four, so that their runs of IDs rarely meet. */
    private static final int KNOWN_HEADER_STRIDE = 11;

    private final CrcRegister memory = new CrcRegister();
    private final long[] knownKeys = new long[KNOWN_HEADERS];
    private final int[] knownRegisters = new int[KNOWN_HEADERS];
    /** Rises with each change of path, which makes everything that was known stale. */
    private long pathCount;

    private boolean ipv4;
    private long sourceHigh;
    private long sourceLow;
    private long destinationHigh;
    private long destinationLow;
    private int ports;

    /** Sets the addresses, as halves of a {@link Gid}, and the UDP source port of the packets that follow. */
    public void setPath(long sourceHigh, long sourceLow, long destinationHigh, long destinationLow, int sourcePort) {
        int newPorts = sourcePort << Short.SIZE | UDP_PORT;
        boolean sameSource = sourceHigh == this.sourceHigh && sourceLow == this.sourceLow && newPorts == ports;
        if (sameSource && destinationHigh == this.destinationHigh && destinationLow == this.destinationLow) {
            return;
        }
        pathCount++;
        this.sourceHigh = sourceHigh;
        this.sourceLow = sourceLow;
        this.destinationHigh = destinationHigh;
        this.destinationLow = destinationLow;
        ipv4 = Gid.isIpv4(destinationHigh, destinationLow);
        ports = newPorts;
    }

    /**
     * The ICRC of a packet. Zeros pad the payload to a multiple of four; to check a received packet, count its own pad
     * bytes as payload. IPv6 has no ID, and ignores the argument.
     */
    public int compute(int ipv4Id, DirectBuffer headers, int headerLength, long payloadAddress, int payloadLength) {
        return finish(throughHeaders(ipv4Id, headers, headerLength, payloadLength), payloadAddress, payloadLength);
    }

    /** Like {@link #compute}, for a payload of whole pieces whose checksums are known, and so without reading it. */
    public int combine(int ipv4Id, DirectBuffer headers, int headerLength, int[] checksums, int pieces) {
        int register = throughHeaders(ipv4Id, headers, headerLength, pieces << PIECE_SHIFT);
        for (int piece = 0; piece < pieces; piece++) {
            register = CrcRegister.addBlock(register, checksums[piece], PIECE_SHIFT);
        }
        return ~register;
    }

    /** What {@link #combine} needs to know of a piece of {@link LentRegion#CHECKSUM_BYTES}. */
    public int checksumOfPiece(long address) {
        return memory.checksumOf(address, LentRegion.CHECKSUM_BYTES);
    }

    /** Like {@link #compute}, for RoCEv1, where a Global Route Header stands in place of IP and UDP. */
    public int computeWithGrh(DirectBuffer headers, int headerLength, long payloadAddress, int payloadLength) {
        int length = udpLength(headerLength, payloadLength) - Ip.UDP_HEADER_BYTES;
        int register = addBigEndian(
                AFTER_ROUTE_HEADER, IPV6_VERSION_CLASS_AND_FLOW, length << Short.SIZE | GRH_NEXT_HEADER_AND_HOP_LIMIT);
        register = CrcRegister.addLong(register, Long.reverseBytes(sourceHigh));
        register = CrcRegister.addLong(register, Long.reverseBytes(sourceLow));
        register = CrcRegister.addLong(register, Long.reverseBytes(destinationHigh));
        register = CrcRegister.addInt(register, Integer.reverseBytes((int) (destinationLow >>> Integer.SIZE)));
        return finish(
                addTransportHeaders(register, (int) destinationLow, headers, headerLength),
                payloadAddress,
                payloadLength);
    }

    private int throughHeaders(int ipv4Id, DirectBuffer headers, int headerLength, int payloadLength) {
        int udpLength = udpLength(headerLength, payloadLength);
        return addTransportHeaders(
                throughPorts(ipv4Id, udpLength), udpLength << Short.SIZE | UDP_CHECKSUM, headers, headerLength);
    }

    /** Goes on from the last big-endian word before the BTH. */
    private static int addTransportHeaders(int start, int lastWord, DirectBuffer headers, int headerLength) {
        int register = CrcRegister.addInts(start, Integer.reverseBytes(lastWord), headers.getInt(0, LITTLE_ENDIAN));
        long restOfBth = headers.getLong(Bth.DESTINATION_OFFSET, LITTLE_ENDIAN);
        register = CrcRegister.addLong(register, restOfBth | BTH_VARIANT_BYTE);
        for (int offset = Bth.LENGTH; offset < headerLength; offset += Integer.BYTES) {
            register = CrcRegister.addInt(register, headers.getInt(offset, LITTLE_ENDIAN));
        }
        return register;
    }

    private int finish(int afterHeaders, long payloadAddress, int payloadLength) {
        int register = memory.addMemory(afterHeaders, payloadAddress, payloadLength);
        for (int pad = Bth.padFor(payloadLength); pad > 0; pad--) {
            register = CrcRegister.addByte(register, 0);
        }
        return ~register;
    }

    /**
     * The check for a receiver whose socket hides the IPv4 ID. It returns the ID that makes the ICRC right, or
     * {@link #NO_ID}. Finding the ID uses up 16 bits, so one damaged IPv4 packet in 65,536 passes. An IPv6 packet is
     * checked in full, and has the expected ID if it is intact.
     *
     * @param expectedId a guess, which saves a little time if it is right
     * @param payloadLength at most the largest path MTU
     */
    public int solveId(
            int icrc, int expectedId, DirectBuffer headers, int headerLength, long payloadAddress, int payloadLength) {
        int difference = icrc ^ compute(expectedId, headers, headerLength, payloadAddress, payloadLength);
        if (difference == 0) {
            return expectedId;
        }
        if (!ipv4) {
            return NO_ID;
        }
        // A CRC is linear: taken back to the ID's word, the difference is how that word differs from the guess.
        int bytesFromId = Ip.V4_HEADER_BYTES - IPV4_ID_OFFSET + udpLength(headerLength, payloadLength) - LENGTH;
        int word = Integer.reverseBytes(CrcRegister.multiply(difference, REWIND[bytesFromId / Integer.BYTES]));
        boolean onlyIdDiffers = (word & MAX_ID) == 0;
        return onlyIdDiffers ? expectedId ^ (word >>> Short.SIZE) : NO_ID;
    }

    /** Packets on a path have few lengths, and a GSO batch few IDs, so the IP header's part is mostly known already. */
    private int throughPorts(int id, int udpLength) {
        long key = pathCount << Integer.SIZE | Integer.toUnsignedLong(udpLength << Short.SIZE | id);
        int slot = (id + udpLength * KNOWN_HEADER_STRIDE) & (KNOWN_HEADERS - 1);
        if (knownKeys[slot] != key) {
            knownKeys[slot] = key;
            knownRegisters[slot] = ipv4 ? throughIpv4Ports(id, udpLength) : throughIpv6Ports(udpLength);
        }
        return knownRegisters[slot];
    }

    private int throughIpv4Ports(int id, int udpLength) {
        int register = addBigEndian(
                AFTER_ROUTE_HEADER,
                IPV4_VERSION_AND_CLASS | (Ip.V4_HEADER_BYTES + udpLength),
                id << Short.SIZE | IPV4_DONT_FRAGMENT);
        register = addBigEndian(register, IPV4_TTL_PROTOCOL_AND_CHECKSUM, (int) sourceLow);
        return addBigEndian(register, (int) destinationLow, ports);
    }

    private int throughIpv6Ports(int udpLength) {
        int register = addBigEndian(
                AFTER_ROUTE_HEADER, IPV6_VERSION_CLASS_AND_FLOW, udpLength << Short.SIZE | IPV6_PROTOCOL_AND_HOP_LIMIT);
        register = CrcRegister.addLong(register, Long.reverseBytes(sourceHigh));
        register = CrcRegister.addLong(register, Long.reverseBytes(sourceLow));
        register = CrcRegister.addLong(register, Long.reverseBytes(destinationHigh));
        register = CrcRegister.addLong(register, Long.reverseBytes(destinationLow));
        return CrcRegister.addInt(register, Integer.reverseBytes(ports));
    }

    private static int addBigEndian(int register, int first, int second) {
        return CrcRegister.addInts(register, Integer.reverseBytes(first), Integer.reverseBytes(second));
    }

    private static int udpLength(int headerLength, int payloadLength) {
        return Ip.UDP_HEADER_BYTES + headerLength + payloadLength + Bth.padFor(payloadLength) + LENGTH;
    }

    private static int[] buildRewindFactors() {
        int[] factors = new int[MAX_PACKET_BYTES / Integer.BYTES];
        factors[0] = CrcRegister.ONE;
        for (int words = 1; words < factors.length; words++) {
            factors[words] = CrcRegister.removeZeroInt(factors[words - 1]);
        }
        return factors;
    }
}
