package io.nvmeof.block.qcow2;

import io.nvmeof.block.system.StoreException;

/** Frees the storage of ranges, with one call for those that follow each other. */
final class Holes {
    private final ImageFile file;
    private long start;
    private long end;

    Holes(ImageFile file) {
        this.file = file;
    }

    void add(long offset, long length) throws StoreException {
        if (offset != end) {
            punch();
            start = offset;
        }
        end = offset + length;
    }

    /** Frees what is still waiting. */
    void punch() throws StoreException {
        long from = start;
        start = end;
        file.deallocate(from, end - from);
    }
}
