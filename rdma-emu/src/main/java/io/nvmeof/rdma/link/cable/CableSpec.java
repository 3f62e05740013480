package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.wire.Ethernet;

/**
 * A full-duplex link, the same in both directions.
 *
 * @param delayNs from the last bit leaving to the last bit arriving
 * @param jitterNs each frame takes up to this much longer, but never overtakes another
 */
public record CableSpec(double bitsPerSecond, long delayNs, long jitterNs, int mtuBytes, CableFaults faults) {
    /** The rate of a cable on which frames travel side by side, and none waits for another. */
    public static final double UNLIMITED_RATE = Double.POSITIVE_INFINITY;

    private static final double NS_PER_SECOND = 1e9;

    public CableSpec {
        if (!(bitsPerSecond > 0) || delayNs < 0 || jitterNs < 0) {
            throw new IllegalArgumentException("a cable needs a rate above zero, and no negative delay or jitter");
        }
    }

    boolean keepsOrder() {
        return bitsPerSecond != UNLIMITED_RATE && faults.reorderingRate() == 0;
    }

    public double nsPerByte() {
        return Byte.SIZE * NS_PER_SECOND / bitsPerSecond;
    }

    /** The longest frame of RoCE that can cross, with its spacing. */
    public int maxWireBytes() {
        int networkBytes = Math.min(mtuBytes, PathMtu.MTU_4096.bytes() + PathMtu.HEADROOM_BYTES);
        return networkBytes + Ethernet.HEADER_AND_FCS_BYTES + Ethernet.TAG_BYTES + Ethernet.SPACING_BYTES;
    }

    /**
     * The most that can arrive once a queue has reached XOFF: the frame that took it there, one that the pause waits
     * behind, the pause, a round trip, and one that the sender has begun by then.
     */
    public long neededHeadroomBytes() {
        // Each crossing is rounded up to a whole nanosecond.
        long roundTripNs = 2 * (delayNs + jitterNs + 1);
        long pauseBytes = Ethernet.MIN_FRAME_WITH_FCS_BYTES + Ethernet.SPACING_BYTES;
        return 3L * maxWireBytes() + pauseBytes + (long) Math.ceil(roundTripNs / nsPerByte());
    }

    public long pauseNs(int quanta) {
        return (long) Math.ceil(quanta * Ethernet.QUANTUM_BYTES * nsPerByte());
    }
}
