package io.nvmeof.target.server.queue;

/**
 * The chunks in which one address holds buffers, for its admin commands or for its I/O. One small buffer keeps a whole
 * chunk from serving other sizes, so a limit on bytes would let an address tie up the pool.
 */
final class ChunkShare {
    private final int[] buffersByChunk;
    private int chunkCount;

    ChunkShare(BufferPool pool) {
        buffersByChunk = new int[pool.chunkCount()];
    }

    int chunkCount() {
        return chunkCount;
    }

    boolean holdsIn(int chunk) {
        return buffersByChunk[chunk] > 0;
    }

    void add(int chunk) {
        if (buffersByChunk[chunk]++ == 0) {
            chunkCount++;
        }
    }

    void remove(int chunk) {
        if (--buffersByChunk[chunk] == 0) {
            chunkCount--;
        }
    }
}
