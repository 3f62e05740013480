package io.nvmeof.rdma.fabric;

import java.util.Arrays;

/**
 * How many bytes each packet left waiting behind it at a port. This is the queue that traffic meets: time in which
 * nothing is sent does not count. The mean is exact, and percentiles are at most 3.2 % too high.
 */
public final class QueueDepths {
    /** Each power of two is divided into 32 bins. */
    private static final int BIN_BITS = 5;

    private static final long[] NO_BINS = {};

    /** Grows with the deepest queue. An empty queue has no bin, so most ports of a large fabric never touch this. */
    private long[] bins = NO_BINS;

    private long packets;
    private long sumBytes;
    private long maxBytes;

    QueueDepths() {}

    public double meanBytes() {
        return packets == 0 ? 0 : (double) sumBytes / packets;
    }

    /** The depth that this share of the packets, from 0 to 1, did not exceed. */
    public long bytesAt(double share) {
        long deeperAllowed = packets - (long) Math.ceil(share * packets);
        for (int bin = bins.length - 1; bin > 0; bin--) {
            deeperAllowed -= bins[bin];
            if (deeperAllowed < 0) {
                return Math.min(maxBytes, topOf(bin));
            }
        }
        return 0;
    }

    void add(long bytes) {
        packets++;
        if (bytes == 0) {
            return;
        }
        sumBytes += bytes;
        maxBytes = Math.max(maxBytes, bytes);
        int shift = Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes) - BIN_BITS);
        int bin = (shift << BIN_BITS) + (int) (bytes >> shift);
        if (bin >= bins.length) {
            bins = Arrays.copyOf(bins, bin + (1 << BIN_BITS));
        }
        bins[bin]++;
    }

    private static long topOf(int bin) {
        int shift = Math.max(0, (bin >> BIN_BITS) - 1);
        return ((bin - (shift << BIN_BITS) + 1L) << shift) - 1;
    }
}
