package io.nvmeof.rdma.verbs;

import java.lang.foreign.MemorySegment;

/** A set of regions and queue pairs. A peer reaches only the regions in its queue pair's domain. */
public interface ProtectionDomain {
    /** Registers off-heap memory, which must stay allocated while the region or any work request uses it. */
    MemoryRegion register(MemorySegment memory, Access access);

    /**
     * Like {@link #register}, for a file mapping: links copy its bytes before they checksum them. In-process, a WRITE
     * from pages that have gone delivers zeros, so check the file before telling the peer of them.
     */
    MemoryRegion registerMapping(MemorySegment memory, Access access);

    /** Makes a region that covers nothing until it is bound. */
    FastRegion allocateFastRegion();

    /** Makes a receive queue for several of this domain's queue pairs to draw from. */
    ReceiveQueue createSharedReceiveQueue(int capacity);

    /**
     * Makes a reliable-connected queue pair in the state {@link QueuePair.State#INIT}.
     *
     * @throws IllegalStateException if the device has reached its limit of queue pairs
     */
    QueuePair createQueuePair(QueuePairOptions options);
}
