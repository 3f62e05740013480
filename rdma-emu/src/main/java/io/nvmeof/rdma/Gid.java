package io.nvmeof.rdma;

import io.netty.util.NetUtil;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * A RoCE address: an IPv6 address, or an IPv4 address in the form {@code ::ffff:a.b.c.d}.
 *
 * @param high the first eight bytes, big-endian
 * @param low the last eight bytes, big-endian
 */
public record Gid(long high, long low) {
    public static final int BYTES = 16;

    private static final long IPV4_PREFIX = 0xFFFFL << Integer.SIZE;

    public static Gid of(InetAddress address) {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        if (address instanceof Inet4Address) {
            return new Gid(0, lowOfIpv4(bytes.getInt()));
        }
        return new Gid(bytes.getLong(), bytes.getLong());
    }

    /** Parses an IPv4 or IPv6 literal. Never looks up a name. */
    public static Gid parse(String literal) {
        return of(InetAddress.ofLiteral(literal));
    }

    /** The {@link #low} half of an IPv4 address's GID, whose high half is zero. */
    public static long lowOfIpv4(int address) {
        return IPV4_PREFIX | Integer.toUnsignedLong(address);
    }

    /** Whether the GID with these halves stands for an IPv4 address. */
    public static boolean isIpv4(long high, long low) {
        return high == 0 && low == lowOfIpv4((int) low);
    }

    public boolean isIpv4() {
        return isIpv4(high, low);
    }

    public InetAddress toInetAddress() {
        try {
            return InetAddress.getByAddress(
                    ByteBuffer.allocate(BYTES).putLong(high).putLong(low).array());
        } catch (UnknownHostException impossible) {
            throw new AssertionError("16 bytes are always an address", impossible);
        }
    }

    @Override
    public String toString() {
        return NetUtil.toAddressString(toInetAddress());
    }
}
