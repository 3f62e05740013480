package io.nvmeof.rdma.link.udp;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.Gid;
import org.agrona.concurrent.UnsafeBuffer;

/** C's {@code sockaddr_in} and {@code sockaddr_in6}, at an offset in a buffer. Addresses are halves of a {@link Gid}. */
final class SocketName {
    /** Room for either kind. */
    static final int BYTES = 28;

    static final int AF_INET = 2;
    static final int AF_INET6 = 10;

    private static final int PORT_OFFSET = 2;
    private static final int IPV4_ADDRESS_OFFSET = 4;
    private static final int IPV6_FLOW_OFFSET = 4;
    private static final int IPV6_HIGH_OFFSET = 8;
    private static final int IPV6_LOW_OFFSET = 16;
    private static final int IPV6_SCOPE_OFFSET = 24;

    private SocketName() {}

    static void put(UnsafeBuffer buffer, int offset, long high, long low, int port, int scope) {
        buffer.putShort(offset + PORT_OFFSET, (short) port, BIG_ENDIAN);
        if (Gid.isIpv4(high, low)) {
            buffer.putShort(offset, (short) AF_INET);
            buffer.putInt(offset + IPV4_ADDRESS_OFFSET, (int) low, BIG_ENDIAN);
        } else {
            buffer.putShort(offset, (short) AF_INET6);
            buffer.putInt(offset + IPV6_FLOW_OFFSET, 0);
            buffer.putLong(offset + IPV6_HIGH_OFFSET, high, BIG_ENDIAN);
            buffer.putLong(offset + IPV6_LOW_OFFSET, low, BIG_ENDIAN);
            buffer.putInt(offset + IPV6_SCOPE_OFFSET, scope);
        }
    }

    static int port(UnsafeBuffer buffer, int offset) {
        return Short.toUnsignedInt(buffer.getShort(offset + PORT_OFFSET, BIG_ENDIAN));
    }

    static long high(UnsafeBuffer buffer, int offset) {
        return isIpv4(buffer, offset) ? 0 : buffer.getLong(offset + IPV6_HIGH_OFFSET, BIG_ENDIAN);
    }

    static long low(UnsafeBuffer buffer, int offset) {
        return isIpv4(buffer, offset)
                ? Gid.lowOfIpv4(buffer.getInt(offset + IPV4_ADDRESS_OFFSET, BIG_ENDIAN))
                : buffer.getLong(offset + IPV6_LOW_OFFSET, BIG_ENDIAN);
    }

    /** The interface of a link-local IPv6 address, or zero. */
    static int scope(UnsafeBuffer buffer, int offset) {
        return isIpv4(buffer, offset) ? 0 : buffer.getInt(offset + IPV6_SCOPE_OFFSET);
    }

    private static boolean isIpv4(UnsafeBuffer buffer, int offset) {
        return buffer.getShort(offset) == AF_INET;
    }
}
