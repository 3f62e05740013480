package io.nvmeof.rdma.link;

/** The IP header's byte of six DSCP bits and two ECN bits (RFC 3168). */
public final class TrafficClass {
    public static final int MAX_DSCP = 63;

    private static final int ECN_BITS = 2;
    private static final int ECN_MASK = 0b11;
    private static final int ECN_CAPABLE = 0b10;
    private static final int CONGESTION_EXPERIENCED = 0b11;
    private static final int PRIORITY_SHIFT = 5;

    private TrafficClass() {}

    /** The class with this DSCP and no ECN bits. */
    public static int ofDscp(int dscp) {
        if (dscp < 0 || dscp > MAX_DSCP) {
            throw new IllegalArgumentException("a DSCP is from 0 to " + MAX_DSCP + ", not " + dscp);
        }
        return dscp << ECN_BITS;
    }

    public static int dscp(int trafficClass) {
        return trafficClass >> ECN_BITS;
    }

    /** The Ethernet priority, from 0 to 7, by the usual mapping of eight DSCPs to each. */
    public static int priority(int trafficClass) {
        return trafficClass >> PRIORITY_SHIFT;
    }

    public static int withoutEcn(int trafficClass) {
        return trafficClass & ~ECN_MASK;
    }

    /** The same DSCP with ECT(0), which invites switches to mark the packet. */
    public static int ecnCapable(int trafficClass) {
        return withoutEcn(trafficClass) | ECN_CAPABLE;
    }

    public static boolean isEcnCapable(int trafficClass) {
        return (trafficClass & ECN_MASK) != 0;
    }

    /** The same DSCP with CE, as a congested switch leaves it. */
    public static int marked(int trafficClass) {
        return trafficClass | CONGESTION_EXPERIENCED;
    }

    public static boolean isMarked(int trafficClass) {
        return (trafficClass & ECN_MASK) == CONGESTION_EXPERIENCED;
    }
}
