package io.nvmeof.rdma.link;

import java.util.Objects;

/**
 * One of several devices that share an address, each on its own loop. A packet belongs to the shard that
 * {@link #ownerOfQueuePair} names for its destination. On QP1 it belongs to the one that {@link #ownerOfConnection}
 * names for its sender's communication ID, which is the same in every message of a connection.
 */
public record Shard(int index, int count) {
    public static final Shard WHOLE = new Shard(0, 1);

    public Shard {
        Objects.checkIndex(index, count);
    }

    public int ownerOfQueuePair(int queuePairNumber) {
        return queuePairNumber % count;
    }

    /** Folds all four bytes, so that IDs spread evenly whichever byte order a peer counts in. */
    public int ownerOfConnection(int communicationId) {
        int folded = communicationId ^ (communicationId >>> Short.SIZE);
        return Byte.toUnsignedInt((byte) (folded ^ (folded >>> Byte.SIZE))) % count;
    }
}
