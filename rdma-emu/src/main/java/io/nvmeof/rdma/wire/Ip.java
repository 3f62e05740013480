package io.nvmeof.rdma.wire;

/** The headers between Ethernet and the BTH. RoCEv1's Global Route Header (GRH) has the layout of IPv6's. */
public final class Ip {
    public static final int V4_HEADER_BYTES = 20;
    public static final int V6_HEADER_BYTES = 40;
    public static final int GRH_BYTES = V6_HEADER_BYTES;
    public static final int UDP_HEADER_BYTES = 8;

    // The first word of an IPv6 header.
    public static final int V6_VERSION = 6;
    public static final int V6_VERSION_SHIFT = 28;
    public static final int V6_CLASS_SHIFT = 20;

    public static final byte PROTOCOL_TCP = 6;
    public static final byte PROTOCOL_UDP = 17;

    /** What follows a GRH. */
    public static final byte PROTOCOL_BTH = 0x1B;

    public static final byte HOP_LIMIT = 64;

    private Ip() {}
}
