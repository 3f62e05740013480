package io.nvmeof.rdma.fabric;

/** The sizes and times that IEEE 802.3 and 802.1Q fix. */
final class Ethernet {
    static final int PRIORITIES = 8;

    /** Two addresses, the EtherType and the frame check sequence. */
    static final int FRAMING_BYTES = 18;

    static final int VLAN_TAG_BYTES = 4;

    /** The preamble and the gap between frames, which take time on a wire and no room in a buffer. */
    static final int SPACING_BYTES = 20;

    static final int MIN_FRAME_BYTES = 64;

    /** A pause quantum is the time of 512 bits. */
    static final int QUANTUM_BYTES = 64;

    private Ethernet() {}

    /** Sets of priorities are masks, with bit 0 for priority 0. */
    static boolean includes(int priorities, int priority) {
        return (priorities & (1 << priority)) != 0;
    }
}
