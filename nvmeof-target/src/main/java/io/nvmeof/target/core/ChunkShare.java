package io.nvmeof.target.core;

/**
 * The chunks in which one address holds buffers, for its admin commands or for its I/O. One small buffer keeps a whole
 * chunk from serving other sizes, so a limit on bytes alone would let an address tie up the pool.
 */
final class ChunkShare {
    private final int[] buffersByChunk = new int[BufferPool.CHUNK_COUNT];
    private final boolean admin;
    private int chunksLeft;

    private ChunkShare(boolean admin, int chunkLimit) {
        this.admin = admin;
        chunksLeft = chunkLimit;
    }

    static ChunkShare forAdmin() {
        return new ChunkShare(true, BufferPool.RESERVED_CHUNKS / 2);
    }

    static ChunkShare forIo() {
        return new ChunkShare(false, (BufferPool.CHUNK_COUNT - BufferPool.RESERVED_CHUNKS) / 2);
    }

    boolean mayUseReserve() {
        return admin;
    }

    boolean isFull() {
        return chunksLeft == 0;
    }

    boolean holdsIn(int chunk) {
        return buffersByChunk[chunk] > 0;
    }

    void add(int chunk) {
        if (buffersByChunk[chunk]++ == 0) {
            chunksLeft--;
        }
    }

    void remove(int chunk) {
        if (--buffersByChunk[chunk] == 0) {
            chunksLeft++;
        }
    }
}
