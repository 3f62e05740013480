package io.nvmeof.block.api;

import java.lang.foreign.MemorySegment;

/**
 * The blocks of a read where they lie, in the device's own pages. No change of the device touches them while the lease
 * lasts. A change that needs them has the channel recall it: the blocks are copied to the read's memory after all, and
 * {@link BlockHandler#onRecalled} hears of it. So its channel must be polled while a lease is out.
 *
 * <p>Another program can change the pages of a file, or take them away. So only the kernel or {@link #tryCopy} may read
 * them: a checksum over those of a truncated file kills the JVM. A lease belongs to its channel's thread.
 */
public interface Lease {
    /** The device remembers a CRC-32 for each aligned piece of this length. */
    int CHECKSUM_BYTES = 1024;

    long NO_CHECKSUM = -1;

    /** All pages of the device, read-only. */
    MemorySegment pages();

    /** Where in the pages the read's blocks start. */
    long position();

    /** The CRC-32 that was learnt of the piece at this position, if the device has not changed it since. */
    long checksumAt(long position);

    void learnChecksum(long position, int checksum);

    /** False once the storage has lost these blocks. */
    boolean isIntact();

    /** Copies at least 8 of its bytes to off-heap memory. False if they have gone. */
    boolean tryCopy(long position, long destinationAddress, int length);

    /** Gives the pages back. The lease must not be used again. */
    void release();
}
