package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;

/** Reads the disk that an image holds. Any thread may call it. */
final class Reader {
    /** Bounds how far each layer of a chain looks ahead, for data that another may have sooner. */
    private static final int MAX_LOOKAHEAD_CLUSTERS = 8192;

    private final ImageFile file;
    private final Clusters clusters;
    private final ClusterMap map;
    private final Decompressor decompressor;
    private volatile Backing backing;

    Reader(ImageFile file, Header header, ClusterMap map, Backing backing) throws StoreException {
        this.file = file;
        this.map = map;
        this.backing = backing;
        clusters = header.clusters;
        decompressor = new Decompressor(file, header);
    }

    Backing backing() {
        return backing;
    }

    void dropBacking() {
        backing = Backing.NONE;
    }

    /** False if it would have to wait, or if anything is wrong. */
    boolean tryRead(long address, long position, long length) {
        long mark = file.mark();
        long done = 0;
        while (done < length) {
            long part = clusters.firstPart(position + done, length - done);
            if (!tryReadPart(address + done, position + done, part)) {
                return false;
            }
            done += part;
        }
        return !file.hasRecycledSince(mark);
    }

    void read(long address, long position, long length) throws StoreException {
        long done = 0;
        while (done < length) {
            long part = clusters.firstPart(position + done, length - done);
            long mark = file.mark();
            try {
                readPart(address + done, position + done, part);
            } catch (StoreException e) {
                if (!file.hasRecycledSince(mark)) {
                    throw e;
                }
            }
            done += file.hasRecycledSince(mark) ? 0 : part;
        }
    }

    /** The first byte of the range that may not be zero or has storage here, or its end. */
    long nextData(long start, long end) throws StoreException {
        long position = start;
        while (position < end) {
            long cluster = clusters.indexOf(position);
            long entry = map.find(cluster);
            if (entry == Clusters.ZERO) {
                position = clusters.positionOf(cluster + 1);
                continue;
            }
            if (entry != Clusters.UNALLOCATED) {
                return position;
            }
            long limit = Math.min(clusters.countFor(end), cluster + MAX_LOOKAHEAD_CLUSTERS);
            long gapEnd = Math.min(end, clusters.positionOf(map.nextMapped(cluster + 1, limit)));
            position = backing.nextData(position, gapEnd);
            if (position < gapEnd) {
                return position;
            }
        }
        return end;
    }

    private boolean tryReadPart(long address, long position, long length) {
        // Before the entry: the backing image is dropped only once no entry leaves data to it.
        Backing below = backing;
        long entry = map.findCached(clusters.indexOf(position));
        if (entry == Clusters.UNALLOCATED) {
            return below.tryRead(address, position, length);
        }
        if (Clusters.isZero(entry)) {
            Bytes.clear(address, length);
            return true;
        }
        long offset = Clusters.offsetOf(entry);
        return entry != SliceCache.MISSING
                && !Clusters.isCompressed(entry)
                && clusters.isInside(offset, file.sizeBytes())
                && file.tryRead(address, offset + clusters.within(position), length);
    }

    private void readPart(long address, long position, long length) throws StoreException {
        Backing below = backing;
        long entry = map.find(clusters.indexOf(position));
        if (entry == Clusters.UNALLOCATED) {
            below.read(address, position, length);
        } else if (Clusters.isZero(entry)) {
            Bytes.clear(address, length);
        } else if (Clusters.isCompressed(entry)) {
            decompressor.read(entry, address, clusters.within(position), (int) length);
        } else {
            long offset = clusters.requireInside(Clusters.offsetOf(entry), file.sizeBytes());
            file.read(address, offset + clusters.within(position), length);
        }
    }
}
