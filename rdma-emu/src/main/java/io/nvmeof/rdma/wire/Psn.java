package io.nvmeof.rdma.wire;

/** Arithmetic on 24-bit packet sequence numbers. */
public final class Psn {
    public static final int MASK = 0xFF_FFFF;

    private static final int SPARE_BITS = 8;

    private Psn() {}

    /** The PSN of a packet whose position is counted without wrapping. */
    public static int of(long sequence) {
        return (int) sequence & MASK;
    }

    /** How far {@code psn} is ahead of {@code reference}; negative if it is behind. */
    public static int distance(int psn, int reference) {
        return (psn - reference) << SPARE_BITS >> SPARE_BITS;
    }
}
