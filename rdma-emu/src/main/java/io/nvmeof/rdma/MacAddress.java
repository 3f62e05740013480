package io.nvmeof.rdma;

import java.util.HexFormat;
import java.util.Optional;

/**
 * An Ethernet address. Its RoCEv1 GID is the link-local IPv6 address that EUI-64 makes of it, so neither end needs ARP.
 *
 * @param bits the six bytes, big-endian
 */
public record MacAddress(long bits) {
    public static final int BYTES = 6;

    private static final long LINK_LOCAL_PREFIX = 0xFE80L << 48;

    private static final HexFormat TEXT = HexFormat.ofDelimiter(":");
    private static final int BITS = BYTES * Byte.SIZE;
    private static final int HALF_BITS = BITS / 2;
    private static final long HALF_MASK = (1L << HALF_BITS) - 1;
    private static final int UPPER_HALF_SHIFT = Long.SIZE - HALF_BITS;
    private static final long EUI_64_FILLER = 0xFFFEL << HALF_BITS;
    private static final long LOCALLY_ASSIGNED = 0x02L << (Long.SIZE - Byte.SIZE);
    private static final long GROUP = 0x01L << (BITS - Byte.SIZE);

    public MacAddress {
        if (bits >>> BITS != 0) {
            throw new IllegalArgumentException("a MAC address has 48 bits");
        }
    }

    /** Parses the address of one station, such as {@code 02:00:00:00:00:01}. */
    public static MacAddress parse(String text) {
        if (!text.matches("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}")) {
            throw new IllegalArgumentException("a MAC address looks like 02:00:00:00:00:01");
        }
        long bits = HexFormat.fromHexDigitsToLong(text.replace(":", ""));
        if (bits == 0 || (bits & GROUP) != 0) {
            throw new IllegalArgumentException(text + " is not the MAC address of one station");
        }
        return new MacAddress(bits);
    }

    /** The address inside a link-local EUI-64 GID. */
    public static Optional<MacAddress> of(Gid gid) {
        MacAddress candidate = new MacAddress(bitsOf(gid.low()));
        return candidate.gid().equals(gid) ? Optional.of(candidate) : Optional.empty();
    }

    public Gid gid() {
        return new Gid(LINK_LOCAL_PREFIX, interfaceIdOf(bits));
    }

    @Override
    public String toString() {
        return TEXT.formatHex(HexFormat.of().parseHex(HexFormat.of().toHexDigits(bits, 2 * BYTES)));
    }

    /** Whether the GID with these halves belongs to the address with these bits. */
    public static boolean owns(long bits, long gidHigh, long gidLow) {
        return gidHigh == LINK_LOCAL_PREFIX && gidLow == interfaceIdOf(bits);
    }

    /** The bits of the address inside the low half of its GID. Unlike {@link #of}, it allocates nothing. */
    public static long bitsOf(long gidLow) {
        return ((gidLow ^ LOCALLY_ASSIGNED) >>> UPPER_HALF_SHIFT) << HALF_BITS | (gidLow & HALF_MASK);
    }

    private static long interfaceIdOf(long bits) {
        return ((bits >>> HALF_BITS) << UPPER_HALF_SHIFT | EUI_64_FILLER | (bits & HALF_MASK)) ^ LOCALLY_ASSIGNED;
    }
}
