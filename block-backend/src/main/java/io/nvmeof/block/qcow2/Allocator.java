package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;
import org.agrona.collections.LongArrayList;
import org.agrona.collections.LongArrayQueue;

/**
 * Hands out the file's clusters and takes them back. Both need a sync, so both happen in batches, and a kill leaks the
 * batches that were under way. For one thread at a time.
 */
final class Allocator {
    private static final int MIN_RESERVE_CLUSTERS = 16;
    private static final int MAX_RESERVE_CLUSTERS = 1024;
    private static final int MAX_RESERVE_BYTES = 64 << 20;

    /** The reserve is this part of the file, so that a small image stays small. */
    private static final int RESERVE_DIVISOR = 4;

    private static final int MAX_RELEASED_CLUSTERS = 16 * 1024;

    private final ImageFile file;
    private final Clusters clusters;
    private final Refcounts refcounts;

    /** Durably counted and zero, and in no table. */
    private final LongArrayQueue reserve = new LongArrayQueue();

    /** Out of their tables, but perhaps not durably. A cluster is listed once for each entry that pointed to it. */
    private final LongArrayList released = new LongArrayList();

    /** No cluster before this one is free. */
    private long searchFrom;

    /** No cluster from this one on is in use. */
    private long end;

    Allocator(ImageFile file, Clusters clusters, Refcounts refcounts) {
        this.file = file;
        this.clusters = clusters;
        this.refcounts = refcounts;
        end = clusters.countFor(file.sizeBytes());
    }

    /** The offset of a cluster that is durably counted and zero. */
    long take() throws StoreException {
        if (reserve.isEmpty()) {
            refill();
        }
        return clusters.positionOf(reserve.pollLong());
    }

    /** The offset of clusters in a row. They are counted and zero once the file has been synced. */
    long takeRow(long count) throws StoreException {
        long before;
        do {
            before = end;
            long tableOffset = refcounts.tableOffset();
            long tableBytes = refcounts.tableBytes();
            end = refcounts.extendCover(end, count);
            if (refcounts.tableOffset() != tableOffset) {
                release(tableOffset, tableBytes);
            }
        } while (end != before);
        refcounts.claim(end, count);
        end += count;
        return clusters.positionOf(before);
    }

    /** Drops a reference to each cluster that these bytes touch, once no table in the file points to them. */
    void release(long offset, long length) {
        for (long cluster = clusters.indexOf(offset); cluster <= clusters.indexOf(offset + length - 1); cluster++) {
            released.addLong(cluster);
        }
    }

    /** Keeps the list of released clusters short. */
    void settleIfDue() throws StoreException {
        if (released.size() >= MAX_RELEASED_CLUSTERS) {
            settle();
        }
    }

    /** Leaves no cluster leaked. */
    void close() throws StoreException {
        while (!reserve.isEmpty()) {
            released.addLong(reserve.pollLong());
        }
        if (!released.isEmpty()) {
            settle();
            file.sync();
        }
    }

    private void refill() throws StoreException {
        settle();
        long most = Math.min(MAX_RESERVE_BYTES / clusters.bytes(), MAX_RESERVE_CLUSTERS);
        long wanted =
                Math.min(Math.clamp(end / RESERVE_DIVISOR, MIN_RESERVE_CLUSTERS, most), refcounts.countsPerBlock());
        try {
            reserveFree(wanted);
            if (reserve.isEmpty()) {
                long first = clusters.indexOf(takeRow(wanted));
                for (long cluster = first; cluster < first + wanted; cluster++) {
                    reserve.addLong(cluster);
                }
            }
            file.sync();
        } catch (StoreException e) {
            while (!reserve.isEmpty()) {
                released.addLong(reserve.pollLong());
            }
            throw e;
        }
    }

    private void reserveFree(long wanted) throws StoreException {
        while (searchFrom < end && reserve.size() < wanted) {
            long count = 0;
            while (reserve.size() + count < wanted && isFree(searchFrom + count)) {
                count++;
            }
            if (count > 0) {
                refcounts.claim(searchFrom, count);
            }
            for (long i = 0; i < count; i++) {
                reserve.addLong(searchFrom + i);
            }
            searchFrom += refcounts.hasBlockFor(searchFrom)
                    ? Math.max(1, count)
                    : refcounts.countsPerBlock() - searchFrom % refcounts.countsPerBlock();
        }
    }

    private boolean isFree(long cluster) throws StoreException {
        return cluster < end && refcounts.hasBlockFor(cluster) && refcounts.get(cluster) == 0;
    }

    /** Counts the released clusters down. A failure leaks them, since counting one down twice could free live data. */
    private void settle() throws StoreException {
        if (released.isEmpty()) {
            return;
        }
        file.sync();
        file.announceRecycling();
        Holes holes = new Holes(file);
        try {
            for (int i = 0; i < released.size(); i++) {
                long cluster = released.getLong(i);
                long count = refcounts.get(cluster);
                if (count != 0) {
                    refcounts.set(cluster, count - 1);
                }
                if (count == 1) {
                    searchFrom = Math.min(searchFrom, cluster);
                    holes.add(clusters.positionOf(cluster), clusters.bytes());
                }
            }
            refcounts.store();
            holes.punch();
        } finally {
            released.clear();
        }
    }
}
