package io.nvmeof.block.store;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.system.AnonymousMemory;
import io.nvmeof.block.system.NamelessFile;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * Holds an overlay's changed chunks, in pages that are numbered from 1: the first ones in memory, and the rest in a file
 * that has no name. One thread at a time writes. A method that may not wait returns false where it would have to.
 */
final class OverlayPages {
    static final int BYTES = 4096;

    private final MemorySegment memory;
    private final long memoryPages;
    private final List<Path> folders;
    private volatile @Nullable OpenFile file;

    OverlayPages(long memoryBytes, List<Path> folders) throws StoreException {
        this.folders = folders;
        memoryPages = memoryBytes / BYTES;
        memory = AnonymousMemory.reserve(Math.max(1, memoryPages) * BYTES);
    }

    /** Whether one transfer can run on from the page into the next. */
    boolean adjoinsNext(int page) {
        return page != memoryPages;
    }

    boolean read(int page, long offset, long address, long length, boolean mayWait) throws StoreException {
        if (page <= memoryPages) {
            UnsafeApi.copyMemory(addressOf(page) + offset, address, length);
            return true;
        }
        OpenFile spilled = requireNonNull(file);
        if (!mayWait) {
            return spilled.tryRead(address, positionOf(page) + offset, length, true);
        }
        spilled.read(address, positionOf(page) + offset, length);
        return true;
    }

    boolean canWriteAtOnce(int page) {
        return page <= memoryPages;
    }

    void write(int page, long offset, long address, long length) throws StoreException {
        if (page <= memoryPages) {
            UnsafeApi.copyMemory(address, addressOf(page) + offset, length);
            return;
        }
        OpenFile spilled = file;
        if (spilled == null) {
            spilled = NamelessFile.create(folders);
            file = spilled;
        }
        try {
            spilled.write(address, positionOf(page) + offset, length);
        } catch (StoreException e) {
            throw new StoreException("write its overlay's temporary file, which TMPDIR can move", e.errno());
        }
    }

    void close() {
        AnonymousMemory.release(memory);
        OpenFile spilled = file;
        if (spilled != null) {
            spilled.close();
        }
    }

    private long addressOf(int page) {
        return memory.address() + (page - 1L) * BYTES;
    }

    private long positionOf(int page) {
        return (page - 1L - memoryPages) * BYTES;
    }
}
