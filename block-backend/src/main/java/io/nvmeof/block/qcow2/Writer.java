package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.LongArrayList;

/** Changes the disk that an image holds, in the order that the package describes. For one thread at a time. */
final class Writer {
    /** As the address of new data. */
    private static final long ZEROS = 0;

    private final ImageFile file;
    private final Header header;
    private final Clusters clusters;
    private final ClusterMap map;
    private final Reader reader;
    private final Refcounts refcounts;
    private final Allocator allocator;
    private final Holes holes;

    // The disk's clusters that have been given a new place which their entries do not show yet, and those places.
    private final LongArrayList moved = new LongArrayList();
    private final LongArrayList places = new LongArrayList();
    private boolean movedOldData;

    private final LongArrayList oldEntries = new LongArrayList();
    private MemorySegment buffer = MemorySegment.NULL;

    Writer(ImageFile file, Header header, ClusterMap map, Reader reader) throws StoreException {
        header.requireWritable();
        this.file = file;
        this.header = header;
        this.map = map;
        this.reader = reader;
        clusters = header.clusters;
        refcounts = new Refcounts(file, header);
        new Audit(file, clusters, map, refcounts).run();
        allocator = new Allocator(file, clusters, refcounts);
        holes = new Holes(file);
    }

    void write(long address, long position, long length) throws StoreException {
        begin();
        long done = 0;
        while (done < length) {
            long part = clusters.firstPart(position + done, length - done);
            change(address + done, position + done, part);
            done += part;
        }
        link();
    }

    /** Frees whole clusters, and passes quickly over what is zero already. */
    void zero(long start, long end) throws StoreException {
        long position = reader.nextData(start, end);
        while (position < end) {
            begin();
            long cluster = clusters.indexOf(position);
            // The search may have stopped inside a cluster that the range covers.
            position = Math.max(start, clusters.positionOf(cluster));
            long part = clusters.firstPart(position, end - position);
            boolean hidesBacking = reader.backing().covers(position);
            if (part == clusters.bytes() && (header.hasZeroEntries || !hidesBacking)) {
                int count = (int) (Math.min(map.endOfSlice(cluster), clusters.indexOf(end)) - cluster);
                replace(cluster, count, hidesBacking ? Clusters.ZERO : Clusters.UNALLOCATED);
                holes.punch();
                part = clusters.positionOf(count);
            } else {
                change(ZEROS, position, part);
                link();
            }
            position = reader.nextData(position + part, end);
        }
    }

    /** The new part reads as zeros, even over a larger backing image or what a shrinking left behind. */
    void grow(long oldBytes, long newBytes) throws StoreException {
        int entries = Header.l1EntriesFor(clusters, newBytes);
        begin();
        if (entries > map.l1Entries()) {
            long oldOffset = map.l1Offset();
            long oldLength = (long) map.l1Entries() * Long.BYTES;
            map.moveL1(allocator.takeRow(clusters.countFor((long) entries * Long.BYTES)), entries);
            allocator.release(oldOffset, oldLength);
        }
        zero(oldBytes, clusters.positionOf(clusters.countFor(newBytes)));
        file.sync();
        Header.writeSize(file, newBytes);
    }

    /** Copies what the backing image shows in a range of whole clusters. The disk reads as before. */
    void copyUp(long start, long end) throws StoreException {
        begin();
        for (long position = start; position < end; position += clusters.bytes()) {
            if (map.find(clusters.indexOf(position)) == Clusters.UNALLOCATED && readOldData(position)) {
                movedOldData = true;
                file.write(buffer.address(), move(position), clusters.bytes());
            }
        }
        link();
    }

    void close() throws StoreException {
        abandonMoves();
        allocator.close();
    }

    /** An image that is never changed stays as it was, byte for byte. */
    private void begin() throws StoreException {
        if (buffer.byteSize() == 0) {
            header.clearUnknownFeatures(file);
            file.growTo(clusters.positionOf(clusters.countFor(file.sizeBytes())));
            buffer = Arena.ofAuto().allocate(clusters.bytes(), SliceCache.MAX_SLICE_BYTES);
        }
        abandonMoves();
        allocator.settleIfDue();
    }

    /** Within one cluster. */
    private void change(long address, long position, long length) throws StoreException {
        long entry = map.find(clusters.indexOf(position));
        int within = clusters.within(position);
        if (Clusters.isWritable(entry)) {
            long offset = requireData(Clusters.offsetOf(entry)) + within;
            if (address == ZEROS) {
                file.zero(offset, length);
            } else {
                file.write(address, offset, length);
            }
        } else if (readOldData(position - within)) {
            if (address == ZEROS) {
                Bytes.clear(buffer.address() + within, length);
            } else {
                Bytes.copy(address, buffer.address() + within, length);
            }
            long place = move(position);
            if (!Bytes.isZero(buffer)) {
                movedOldData = true;
                file.write(buffer.address(), place, clusters.bytes());
            }
        } else if (address != ZEROS) {
            // If a power cut keeps the entry and not the data, the cluster reads as the zeros that it was.
            file.write(address, move(position) + within, length);
        }
    }

    /** False if the cluster is all zeros. Otherwise the buffer has it. */
    private boolean readOldData(long start) throws StoreException {
        long end = start + clusters.bytes();
        if (reader.nextData(start, end) == end) {
            return false;
        }
        reader.read(buffer.address(), start, clusters.bytes());
        return !Bytes.isZero(buffer);
    }

    private long move(long position) throws StoreException {
        long place = allocator.take();
        moved.addLong(clusters.indexOf(position));
        places.addLong(place);
        return place;
    }

    private void link() throws StoreException {
        if (movedOldData) {
            file.sync();
            movedOldData = false;
        }
        while (!moved.isEmpty()) {
            int last = moved.size() - 1;
            long place = places.getLong(last);
            putEntries(moved.getLong(last), 1, place | Clusters.OWNED);
            moved.removeAt(last);
            places.removeAt(last);
            releaseOldEntries();
        }
    }

    /** Gives back the places that a failed change had taken. */
    private void abandonMoves() {
        for (int i = 0; i < places.size(); i++) {
            allocator.release(places.getLong(i), clusters.bytes());
        }
        moved.clear();
        places.clear();
        movedOldData = false;
    }

    /** For clusters that are to read as zeros, so their storage can go before that is durable. */
    private void replace(long first, int count, long entry) throws StoreException {
        putEntries(first, count, entry);
        releaseOldEntries();
        for (int i = 0; i < count; i++) {
            long old = oldEntries.getLong(i);
            if ((old & (Clusters.OWNED | Clusters.COMPRESSED)) == Clusters.OWNED && Clusters.offsetOf(old) != 0) {
                holes.add(Clusters.offsetOf(old), clusters.bytes());
            }
        }
    }

    private void putEntries(long first, int count, long entry) throws StoreException {
        oldEntries.clear();
        for (int i = 0; i < count; i++) {
            long old = map.find(first + i);
            long offset = startOf(old);
            if (offset != 0) {
                requireData(Clusters.isCompressed(old) ? offset - clusters.within(offset) : offset);
            }
            oldEntries.addLong(old);
        }
        if (!map.hasTableFor(first)) {
            long table = allocator.take();
            try {
                map.addTable(first, table);
            } catch (StoreException e) {
                allocator.release(table, clusters.bytes());
                throw e;
            }
        }
        map.put(first, count, entry);
    }

    private void releaseOldEntries() {
        for (int i = 0; i < oldEntries.size(); i++) {
            long old = oldEntries.getLong(i);
            long offset = startOf(old);
            if (offset != 0) {
                allocator.release(offset, Clusters.isCompressed(old) ? clusters.compressedEnd(old) - offset : 1);
            }
        }
    }

    private long startOf(long entry) {
        return Clusters.isCompressed(entry) ? clusters.compressedStart(entry) : Clusters.offsetOf(entry);
    }

    /** Keeps a damaged entry from leading a host's data into the header or the tables that it names. */
    private long requireData(long offset) throws StoreException {
        clusters.requireInside(offset, file.sizeBytes());
        long refcountTable = refcounts.tableOffset();
        if (map.isInL1(offset) || (offset >= refcountTable && offset < refcountTable + refcounts.tableBytes())) {
            throw Header.damaged("data overlaps a table");
        }
        return offset;
    }
}
