package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * The L1 and L2 tables, which say where each of the disk's clusters is. A change goes to the file first, so the cache
 * holds nothing that could be lost. The monitor is held across I/O, and only workers take it.
 */
final class ClusterMap {
    private final ImageFile file;
    private final Clusters clusters;
    private final int entriesPerSlice;
    private final SliceCache cache;
    private final MemorySegment slice;
    private volatile long l1Offset;
    private volatile int l1Entries;

    ClusterMap(ImageFile file, Header header) {
        this.file = file;
        clusters = header.clusters;
        l1Offset = header.l1Offset;
        l1Entries = header.l1Entries;
        slice = Arena.ofAuto().allocate(Math.min(clusters.bytes(), SliceCache.MAX_SLICE_BYTES), Long.BYTES);
        entriesPerSlice = (int) slice.byteSize() / Long.BYTES;
        cache = new SliceCache(entriesPerSlice);
    }

    /** {@link SliceCache#MISSING} if it would have to be read. */
    long findCached(long cluster) {
        return cache.find(cluster);
    }

    long find(long cluster) throws StoreException {
        long entry = cache.find(cluster);
        return entry != SliceCache.MISSING ? entry : load(cluster);
    }

    /** The first cluster in the range that has an entry, or the range's end. */
    synchronized long nextMapped(long first, long end) throws StoreException {
        long cluster = first;
        while (cluster < end) {
            long table = tableOf(cluster);
            if (table == 0) {
                cluster += clusters.entriesPerTable() - cluster % clusters.entriesPerTable();
                continue;
            }
            readSlice(table, cluster);
            do {
                if (slice.getAtIndex(Bytes.BIG_LONG, cluster % entriesPerSlice) != Clusters.UNALLOCATED) {
                    return cluster;
                }
                cluster++;
            } while (cluster < end && cluster % entriesPerSlice != 0);
        }
        return end;
    }

    /** The first cluster that the next slice maps. */
    long endOfSlice(long cluster) {
        return cluster - cluster % entriesPerSlice + entriesPerSlice;
    }

    synchronized boolean hasTableFor(long cluster) throws StoreException {
        return tableOf(cluster) != 0;
    }

    /** Takes a cluster that is durably counted and zero. */
    synchronized void addTable(long cluster, long offset) throws StoreException {
        slice.set(Bytes.BIG_LONG, 0, offset | Clusters.OWNED);
        file.write(slice.address(), l1PositionOf(cluster), Long.BYTES);
    }

    /** Gives one entry to some clusters of one slice, whose table exists. */
    synchronized void put(long first, int count, long entry) throws StoreException {
        long position = tableOf(first) + first % clusters.entriesPerTable() * Long.BYTES;
        for (int i = 0; i < count; i++) {
            slice.setAtIndex(Bytes.BIG_LONG, i, entry);
        }
        file.write(slice.address(), position, (long) count * Long.BYTES);
        for (int i = 0; i < count; i++) {
            cache.update(first + i, entry);
        }
    }

    synchronized long[] readL1() throws StoreException {
        return file.readTable(l1Offset, l1Entries);
    }

    long l1Offset() {
        return l1Offset;
    }

    int l1Entries() {
        return l1Entries;
    }

    boolean isInL1(long offset) {
        return offset >= l1Offset && offset < l1Offset + (long) l1Entries * Long.BYTES;
    }

    /** Takes clusters that are counted and zero. The old ones are then the caller's to release. */
    synchronized void moveL1(long offset, int entries) throws StoreException {
        file.writeTable(offset, readL1());
        file.sync();
        Header.writeL1Table(file, offset, entries);
        l1Offset = offset;
        l1Entries = entries;
    }

    /** Where the L2 tables lie, in order. Throws if any is out of place, or is listed twice. */
    long[] tables() throws StoreException {
        long[] tables = Arrays.stream(readL1())
                .map(Clusters::offsetOf)
                .filter(offset -> offset != 0)
                .sorted()
                .toArray();
        for (int i = 0; i < tables.length; i++) {
            clusters.requireInside(tables[i], file.sizeBytes());
            if (i > 0 && tables[i] == tables[i - 1]) {
                throw Header.damaged("its L1 table lists a table twice");
            }
        }
        return tables;
    }

    synchronized void close() {
        cache.close();
    }

    private synchronized long load(long cluster) throws StoreException {
        long table = tableOf(cluster);
        if (table == 0) {
            slice.fill((byte) 0);
        } else {
            readSlice(table, cluster);
        }
        cache.keep(cluster, slice);
        return slice.getAtIndex(Bytes.BIG_LONG, cluster % entriesPerSlice);
    }

    private void readSlice(long table, long cluster) throws StoreException {
        long firstEntry = (cluster - cluster % entriesPerSlice) % clusters.entriesPerTable();
        file.read(slice.address(), table + firstEntry * Long.BYTES, slice.byteSize());
    }

    /** Zero if there is none. */
    private long tableOf(long cluster) throws StoreException {
        file.read(slice.address(), l1PositionOf(cluster), Long.BYTES);
        long offset = Clusters.offsetOf(slice.get(Bytes.BIG_LONG, 0));
        return offset == 0 ? 0 : clusters.requireInside(offset, file.sizeBytes());
    }

    private long l1PositionOf(long cluster) {
        return l1Offset + cluster / clusters.entriesPerTable() * Long.BYTES;
    }
}
