package io.nvmeof.block.store;

import io.nvmeof.block.system.AnonymousMemory;
import io.nvmeof.block.system.StoreException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * Says where each chunk of an overlay is: a radix tree, off-heap. A chunk's entry is {@link #UNCHANGED}, the number of
 * the page that holds it, or negative if it is zeros. Zeroing complements the entry, so a chunk keeps its page for its
 * next write. Since neither nodes nor pages ever change owner, readers need no lock. One thread at a time changes it.
 */
final class OverlayIndex {
    static final int UNCHANGED = 0;

    /** Enough for every chunk of a disk of 2 TiB. */
    static final long MAX_BYTES = 2112L << 20;

    /** Like {@link #UNCHANGED}, this can stand for a whole subtree. */
    private static final int ZEROS = ~UNCHANGED;

    /** Small nodes keep scattered changes cheap. */
    private static final int FANOUT_BITS = 6;

    private static final int FANOUT = 1 << FANOUT_BITS;
    private static final int NODE_BYTES = FANOUT * Integer.BYTES;

    /** The offset of the entry that covers the whole disk, which has node 0 to itself. */
    private static final long ROOT = 0;

    private static final VarHandle ENTRY = ValueLayout.JAVA_INT.varHandle();

    private final MemorySegment nodes;

    /** How many bits of a chunk's number the tree resolves. */
    private final int rootBits;

    private int nodeCount = 1;

    OverlayIndex(long chunkCount, long maxBytes) throws StoreException {
        int bits = 0;
        long mostNodes = 1;
        while (1L << bits < chunkCount) {
            bits += FANOUT_BITS;
            mostNodes += Math.ceilDiv(chunkCount, 1L << bits);
        }
        rootBits = bits;
        nodes = AnonymousMemory.reserve(Math.min(mostNodes * NODE_BYTES, maxBytes));
    }

    int get(long chunk) {
        int entry = entryAt(ROOT);
        for (int bits = rootBits; bits > 0 && entry > 0; bits -= FANOUT_BITS) {
            entry = entryAt(childOf(entry, bits, chunk));
        }
        return entry;
    }

    /** The page must hold the chunk's data already. */
    void set(long chunk, int page) throws StoreException {
        long offset = ROOT;
        for (int bits = rootBits; bits > 0; bits -= FANOUT_BITS) {
            offset = childOf(nodeAt(offset), bits, chunk);
        }
        put(offset, page);
    }

    /** Its time depends on how much of the range has been written, and not on its length. */
    void zero(long firstChunk, long endChunk) throws StoreException {
        zero(ROOT, rootBits, firstChunk, endChunk);
    }

    void close() {
        AnonymousMemory.release(nodes);
    }

    /** The range lies within the entry at the offset, which covers two to the power of {@code bits} chunks. */
    private void zero(long offset, int bits, long firstChunk, long endChunk) throws StoreException {
        int entry = entryAt(offset);
        if (entry < 0) {
            return;
        }
        if (bits == 0 || (entry == UNCHANGED && endChunk - firstChunk == 1L << bits)) {
            put(offset, ~entry);
            return;
        }
        int node = nodeAt(offset);
        long childMask = (1L << (bits - FANOUT_BITS)) - 1;
        for (long chunk = firstChunk; chunk < endChunk; chunk = (chunk | childMask) + 1) {
            zero(childOf(node, bits, chunk), bits - FANOUT_BITS, chunk, Math.min(endChunk, (chunk | childMask) + 1));
        }
    }

    /** The node that an entry points to. One that stood for a whole subtree gets a node that says the same. */
    private int nodeAt(long offset) throws StoreException {
        int entry = entryAt(offset);
        if (entry > 0) {
            return entry;
        }
        long start = (long) nodeCount * NODE_BYTES;
        if (start + NODE_BYTES > nodes.byteSize()) {
            throw StoreException.full("its overlay can track no more changes; reset it, or serve a copy of the image");
        }
        for (int child = 0; entry == ZEROS && child < FANOUT; child++) {
            put(start + (long) child * Integer.BYTES, ZEROS);
        }
        put(offset, nodeCount);
        return nodeCount++;
    }

    private static long childOf(int node, int bits, long chunk) {
        long child = (chunk >>> (bits - FANOUT_BITS)) & (FANOUT - 1);
        return (long) node * NODE_BYTES + child * Integer.BYTES;
    }

    private int entryAt(long offset) {
        return (int) ENTRY.getAcquire(nodes, offset);
    }

    private void put(long offset, int entry) {
        ENTRY.setRelease(nodes, offset, entry);
    }
}
