package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;

/**
 * The size of an image's clusters, and what its table entries mean.
 *
 * @param bits the logarithm of a cluster's size
 */
record Clusters(int bits) {
    /** In an L1 or L2 entry: nothing else points to the cluster, so it can be changed in place. */
    static final long OWNED = 1L << 63;

    static final long COMPRESSED = 1L << 62;
    static final long ZERO = 1;
    static final long UNALLOCATED = 0;

    private static final long OFFSET_MASK = 0x00FF_FFFF_FFFF_FE00L;
    private static final int SECTOR_BYTES = 512;

    int bytes() {
        return 1 << bits;
    }

    long indexOf(long position) {
        return position >>> bits;
    }

    long positionOf(long cluster) {
        return cluster << bits;
    }

    int within(long position) {
        return (int) position & (bytes() - 1);
    }

    /** How much of a range lies in its first cluster. */
    long firstPart(long position, long length) {
        return Math.min(length, bytes() - within(position));
    }

    long countFor(long lengthBytes) {
        return Math.ceilDiv(lengthBytes, bytes());
    }

    int entriesPerTable() {
        return bytes() / Long.BYTES;
    }

    long tablesFor(long diskBytes) {
        return Math.ceilDiv(countFor(diskBytes), entriesPerTable());
    }

    static boolean isCompressed(long entry) {
        return (entry & COMPRESSED) != 0;
    }

    static boolean isZero(long entry) {
        return (entry & (COMPRESSED | ZERO)) == ZERO;
    }

    /** Whether the entry's data is in a cluster that can be changed in place. */
    static boolean isWritable(long entry) {
        return (entry & (OWNED | COMPRESSED | ZERO)) == OWNED;
    }

    /** Zero if it has no cluster. Not for a compressed entry. */
    static long offsetOf(long entry) {
        return entry & OFFSET_MASK;
    }

    /** Whether a cluster other than the header begins there. */
    boolean isInside(long offset, long fileBytes) {
        return offset > 0 && offset < fileBytes && within(offset) == 0;
    }

    long requireInside(long offset, long fileBytes) throws StoreException {
        if (!isInside(offset, fileBytes)) {
            throw Header.damaged(
                    offset >= fileBytes
                            ? "a table points past its end, as if it were cut short"
                            : "a table is invalid");
        }
        return offset;
    }

    long compressedStart(long entry) {
        return entry & ((1L << compressedOffsetBits()) - 1);
    }

    /** The end of the last sector that holds some of a compressed cluster. */
    long compressedEnd(long entry) {
        long furtherSectors = (entry & (COMPRESSED - 1)) >>> compressedOffsetBits();
        return (compressedStart(entry) / SECTOR_BYTES + furtherSectors + 1) * SECTOR_BYTES;
    }

    private int compressedOffsetBits() {
        return Long.numberOfTrailingZeros(COMPRESSED) - (bits - Byte.SIZE);
    }
}
