package io.nvmeof.rdma.link;

import io.nvmeof.rdma.wire.Bth;
import java.util.Objects;

/**
 * One of several devices that share an address, each on its own loop. A packet belongs to the shard that
 * {@link #ownerOfQueuePair} names for its destination. On QP1 it belongs to the one that {@link #ownerOfConnection}
 * names for its sender's communication ID, which is the same in every message of a connection.
 */
public record Shard(int index, int count) {
    public static final Shard WHOLE = new Shard(0, 1);

    /** A queue pair's owner follows from the bits of its number above these. */
    public static final int GROUP_SHIFT = 16;

    /** Each shard needs a group, and the first is left to the special queue pairs. */
    public static final int MAX_COUNT = Bth.QUEUE_PAIR_MASK >>> GROUP_SHIFT;

    public Shard {
        Objects.checkIndex(index, count);
        Objects.checkIndex(count, MAX_COUNT);
    }

    /** Whether two queue pairs of a peer have one owner, however many shards it has. */
    public static boolean surelyShare(int queuePairNumber, int otherNumber) {
        return queuePairNumber >>> GROUP_SHIFT == otherNumber >>> GROUP_SHIFT;
    }

    public int ownerOfQueuePair(int queuePairNumber) {
        return (queuePairNumber >>> GROUP_SHIFT) % count;
    }

    /** Folds all four bytes, so that IDs spread evenly whichever byte order a peer counts in. */
    public int ownerOfConnection(int communicationId) {
        int folded = communicationId ^ (communicationId >>> Short.SIZE);
        return Byte.toUnsignedInt((byte) (folded ^ (folded >>> Byte.SIZE))) % count;
    }
}
