package io.nvmeof.rdma;

import java.lang.foreign.MemorySegment;

/**
 * Memory that its owner lends to one WRITE or SEND, such as a disk's own pages. Between two turns the owner may move the
 * bytes elsewhere, so their place is looked up for each packet.
 *
 * <p>While they are lent, a link never reads them itself. It leaves that to the kernel, with checksums that the owner
 * remembers, or has the owner copy them. Offsets count from the start of {@link #memory}.
 */
public interface LentRegion {
    /** The owner remembers a CRC-32 for each aligned piece of this length. */
    int CHECKSUM_BYTES = 1024;

    long NO_CHECKSUM = -1;

    /** The off-heap memory that holds the bytes now. */
    MemorySegment memory();

    long offset();

    /** False once the bytes have moved to plain memory. The methods below are for the time before. */
    boolean isLent();

    /** The checksum of the piece that starts here, or {@link #NO_CHECKSUM}. */
    long checksumAt(long offset);

    void learnChecksum(long offset, int checksum);

    /** Copies one packet's bytes. If they have gone, the owner aborts the queue pair, and then returns false. */
    boolean tryCopy(long offset, long destinationAddress, int length);

    /** So many bytes have been sent with no copy on the way. */
    void onSentInPlace(int bytes);
}
