package io.nvmeof.block.qcow2;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nvmeof.block.system.StoreException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * How many tables point to each of the file's clusters. The counts lie in blocks, which a table lists, and are reached
 * through one small window. For one thread at a time.
 */
final class Refcounts {
    private static final int MAX_WINDOW_BYTES = 4096;
    private static final long NOWHERE = -1;

    private final ImageFile file;
    private final Clusters clusters;
    private final int widthBits;
    private final long countsPerBlock;
    private final MemorySegment window;
    private long windowOffset = NOWHERE;
    private boolean windowChanged;
    private long tableOffset;
    private long[] table;

    Refcounts(ImageFile file, Header header) throws StoreException {
        this.file = file;
        clusters = header.clusters;
        widthBits = 1 << header.refcountOrder;
        countsPerBlock = (long) clusters.bytes() * Byte.SIZE / widthBits;
        window = Arena.ofAuto().allocate(Math.min(clusters.bytes(), MAX_WINDOW_BYTES));
        tableOffset = header.refcountTableOffset;
        table = file.readTable(tableOffset, header.refcountTableClusters * clusters.entriesPerTable());
    }

    long countsPerBlock() {
        return countsPerBlock;
    }

    long tableOffset() {
        return tableOffset;
    }

    long tableBytes() {
        return (long) table.length * Long.BYTES;
    }

    long[] blocks() {
        return Arrays.stream(table).filter(offset -> offset != 0).toArray();
    }

    boolean hasBlockFor(long cluster) {
        return hasBlock(cluster / countsPerBlock);
    }

    long get(long cluster) throws StoreException {
        if (!hasBlockFor(cluster)) {
            return 0;
        }
        long bit = moveWindowTo(cluster);
        if (widthBits < Byte.SIZE) {
            return window.get(JAVA_BYTE, bit / Byte.SIZE) >> (bit % Byte.SIZE) & ((1 << widthBits) - 1);
        }
        long count = 0;
        for (int i = 0; i < widthBits / Byte.SIZE; i++) {
            count = count << Byte.SIZE | Byte.toUnsignedLong(window.get(JAVA_BYTE, bit / Byte.SIZE + i));
        }
        return count;
    }

    /** For a cluster that has a block. It reaches the file with {@link #store} at the latest. */
    void set(long cluster, long count) throws StoreException {
        long bit = moveWindowTo(cluster);
        long first = bit / Byte.SIZE;
        if (widthBits < Byte.SIZE) {
            int shift = (int) (bit % Byte.SIZE);
            int others = window.get(JAVA_BYTE, first) & ~(((1 << widthBits) - 1) << shift);
            window.set(JAVA_BYTE, first, (byte) (others | count << shift));
        }
        for (int i = 0; i < widthBits / Byte.SIZE; i++) {
            window.set(JAVA_BYTE, first + i, (byte) (count >>> (widthBits - Byte.SIZE * (i + 1))));
        }
        windowChanged = true;
    }

    /** If it fails, the changes since the last one may be lost. */
    void store() throws StoreException {
        if (windowChanged) {
            long offset = windowOffset;
            forgetWindow();
            file.write(window.address(), offset, window.byteSize());
            windowOffset = offset;
        }
    }

    /** Makes free clusters zero, and counts them as used. */
    void claim(long first, long count) throws StoreException {
        file.zero(clusters.positionOf(first), clusters.positionOf(count));
        for (long cluster = first; cluster < first + count; cluster++) {
            set(cluster, 1);
        }
        store();
    }

    /**
     * Takes one step towards having blocks for some clusters from the file's end on, by adding a block or a larger
     * table there. It takes effect with one last write, so a failure changes nothing.
     *
     * @return the new end, which is the old one if no block is missing
     */
    long extendCover(long end, long count) throws StoreException {
        for (long index = end / countsPerBlock; index <= (end + count - 1) / countsPerBlock; index++) {
            if (!hasBlock(index)) {
                long[] before = table;
                try {
                    return index < table.length ? addBlock((int) index, end) : growTable(index, end);
                } catch (StoreException e) {
                    table = before;
                    forgetWindow();
                    throw e;
                }
            }
        }
        return end;
    }

    /** The block is counted in an earlier one, or in itself. */
    private long addBlock(int index, long end) throws StoreException {
        table = table.clone();
        table[index] = clusters.positionOf(end);
        claim(end, 1);
        file.sync();
        file.writeTable(tableOffset + (long) index * Long.BYTES, table[index]);
        return end + 1;
    }

    /** The new table comes first, and then the blocks that it takes to count both it and them. */
    private long growTable(long neededIndex, long end) throws StoreException {
        long tableClusters = clusters.countFor(2 * (neededIndex + 1) * Long.BYTES);
        if (clusters.positionOf(tableClusters) > Header.MAX_REFCOUNT_TABLE_BYTES) {
            throw StoreException.of("it is too large for its clusters; copy it with `qemu-img convert -O qcow2`");
        }
        table = Arrays.copyOf(table, (int) tableClusters * clusters.entriesPerTable());
        long newEnd = end + tableClusters;
        for (int index = (int) (end / countsPerBlock); index * countsPerBlock < newEnd; index++) {
            if (table[index] == 0) {
                table[index] = clusters.positionOf(newEnd++);
            }
        }
        claim(end, newEnd - end);
        file.writeTable(clusters.positionOf(end), table);
        file.sync();
        Header.writeRefcountTable(file, clusters.positionOf(end), (int) tableClusters);
        tableOffset = clusters.positionOf(end);
        return newEnd;
    }

    private boolean hasBlock(long index) {
        return index < table.length && table[(int) index] != 0;
    }

    /** Returns the count's first bit in the window. */
    private long moveWindowTo(long cluster) throws StoreException {
        long bit = cluster % countsPerBlock * widthBits;
        long windowBits = window.byteSize() * Byte.SIZE;
        long offset = table[(int) (cluster / countsPerBlock)] + bit / windowBits * window.byteSize();
        if (offset != windowOffset) {
            store();
            forgetWindow();
            file.read(window.address(), offset, window.byteSize());
            windowOffset = offset;
        }
        return bit % windowBits;
    }

    private void forgetWindow() {
        windowOffset = NOWHERE;
        windowChanged = false;
    }
}
