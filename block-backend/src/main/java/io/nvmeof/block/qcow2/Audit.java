package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Finds, before an image is written, the damage that a write would spread. It reads no L2 table of a sound one. */
final class Audit {
    private final ImageFile file;
    private final Clusters clusters;
    private final ClusterMap map;
    private final Refcounts refcounts;

    Audit(ImageFile file, Clusters clusters, ClusterMap map, Refcounts refcounts) {
        this.file = file;
        this.clusters = clusters;
        this.map = map;
        this.refcounts = refcounts;
    }

    void run() throws StoreException {
        long[] tables = map.tables();
        long[] blocks = refcounts.blocks();
        for (long block : blocks) {
            clusters.requireInside(block, file.sizeBytes());
        }
        if (Arrays.stream(map.readL1()).anyMatch(entry -> entry > 0)) {
            throw Header.damaged("an L2 table is shared, though there is no snapshot");
        }
        LongStream topTables = LongStream.concat(
                row(map.l1Offset(), (long) map.l1Entries() * Long.BYTES),
                row(refcounts.tableOffset(), refcounts.tableBytes()));
        LongStream lowerTables = LongStream.concat(Arrays.stream(tables), Arrays.stream(blocks));
        requireEachCountedOnce(LongStream.concat(LongStream.of(0), LongStream.concat(topTables, lowerTables))
                .sorted()
                .toArray());
        if (countsPastItsEnd(blocks.length)) {
            requireNothingCutOff(tables);
        }
    }

    private LongStream row(long offset, long length) {
        return LongStream.range(0, clusters.countFor(length)).map(index -> offset + clusters.positionOf(index));
    }

    private void requireEachCountedOnce(long[] offsets) throws StoreException {
        for (int i = 0; i < offsets.length; i++) {
            if (i > 0 && offsets[i] == offsets[i - 1]) {
                throw Header.damaged("two of its tables overlap");
            }
            if (offsets[i] >= file.sizeBytes()) {
                throw Header.damaged("a table lies past its end, as if it were cut short");
            }
            if (refcounts.get(clusters.indexOf(offsets[i])) == 0) {
                throw Header.damaged("a table lies in space that is counted as free");
            }
        }
    }

    /** A crash can leave such counts, and so can a download that broke off. */
    private boolean countsPastItsEnd(int blockCount) throws StoreException {
        long end = clusters.countFor(file.sizeBytes());
        long perBlock = refcounts.countsPerBlock();
        for (long cluster = end; cluster % perBlock != 0; cluster++) {
            if (refcounts.get(cluster) != 0) {
                return true;
            }
        }
        long blocksWithin = LongStream.range(0, Math.min(Math.ceilDiv(end, perBlock), refcounts.tableBytes()))
                .filter(index -> refcounts.hasBlockFor(index * perBlock))
                .count();
        return blocksWithin < blockCount;
    }

    /** New clusters go at the end, where they would become the data that is missing. */
    private void requireNothingCutOff(long[] tables) throws StoreException {
        for (long table : tables) {
            for (long entry : file.readTable(table, clusters.entriesPerTable())) {
                long last = Clusters.isCompressed(entry) ? clusters.compressedEnd(entry) - 1 : Clusters.offsetOf(entry);
                if (last != 0) {
                    clusters.requireInside(last - clusters.within(last), file.sizeBytes());
                }
            }
        }
    }
}
