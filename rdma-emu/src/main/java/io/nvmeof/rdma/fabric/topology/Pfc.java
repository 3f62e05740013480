package io.nvmeof.rdma.fabric.topology;

import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.wire.Ethernet;

/**
 * Priority flow control. Thresholds apply to what one port has brought in at one priority.
 *
 * @param priorities the lossless ones, as a mask with bit 0 for priority 0
 * @param headroomBytes room for what arrives after XOFF, or {@link #ENOUGH_HEADROOM}
 * @param quanta how long a pause frame asks for; it is repeated at half of that time
 * @param watchdogNs a queue that stays paused this long is emptied; zero for never
 */
public record Pfc(int priorities, Thresholds thresholds, long headroomBytes, int quanta, long watchdogNs) {
    /**
     * When a sender is paused and resumed: by fixed counts of bytes or by a share of the free buffer, whichever is less.
     *
     * @param alpha the share, or {@link #NO_ALPHA}
     * @param xonOffsetBytes how far below the share a sender is resumed
     */
    public record Thresholds(long xoffBytes, long xonBytes, double alpha, long xonOffsetBytes) {
        public static final double NO_ALPHA = 0;

        public static Thresholds fixed(long xoffBytes, long xonBytes) {
            return new Thresholds(xoffBytes, xonBytes, NO_ALPHA, 0);
        }

        public boolean pausesAt(long heldBytes, long freeBytes) {
            return heldBytes > xoffBytes || (alpha != NO_ALPHA && heldBytes > alpha * freeBytes);
        }

        /** Always once nothing is held, since no later departure would end the pause. */
        public boolean resumesAt(long heldBytes, long freeBytes) {
            return heldBytes == 0
                    || (heldBytes <= xonBytes
                            && (alpha == NO_ALPHA || heldBytes + xonOffsetBytes <= alpha * freeBytes));
        }
    }

    /** Gives each port what its cable needs. */
    public static final long ENOUGH_HEADROOM = -1;

    public static final int MAX_QUANTA = Ethernet.MAX_QUANTA;
    public static final Pfc OFF = new Pfc(0, Thresholds.fixed(0, 0), 0, MAX_QUANTA, 0);

    public long headroomBytesFor(CableSpec cable) {
        return headroomBytes == ENOUGH_HEADROOM ? cable.neededHeadroomBytes() : headroomBytes;
    }

    /** What a port takes out of the shared buffer. */
    public long reservedBytesFor(CableSpec cable) {
        return Integer.bitCount(priorities) * headroomBytesFor(cable);
    }
}
