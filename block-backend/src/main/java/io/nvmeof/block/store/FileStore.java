package io.nvmeof.block.store;

import static java.nio.file.StandardOpenOption.WRITE;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;

/** A regular file or a block device, reached through the page cache. */
public final class FileStore implements Store {
    /**
     * The page cache sizes a new folio after the write that creates it, and every later small write to that folio pays
     * for its size. A multiple of every block size, so that no block is split between two calls.
     */
    private static final int MAX_WRITE_BYTES = 32 * 1024;

    /** A whole number of sectors on any disk. */
    private static final long DISCARD_UNIT_BYTES = 4096;

    private static final int ZEROING_CHUNK_BYTES = 256 * 1024;
    private static final MemorySegment ZEROS = Arena.global().allocate(ZEROING_CHUNK_BYTES);

    /** Which reads may run on the caller's thread. */
    private enum DirectReads {
        /** The file is in memory. */
        ALL,
        /** The kernel turns down those that would wait. */
        CACHED,
        /** There is no telling which would wait, as on overlayfs and FUSE. */
        NONE
    }

    final OpenFile file;
    final boolean regularFile;
    final boolean readOnly;
    private final DirectReads directReads;
    private final Deallocation deallocation;
    volatile long sizeBytes;

    public FileStore(OpenFile file, Geometry geometry, boolean regularFile, Deallocation deallocation)
            throws StoreException {
        this.deallocation = deallocation;
        this.file = file;
        sizeBytes = geometry.sizeBytes();
        readOnly = geometry.readOnly();
        this.regularFile = regularFile;
        file.tryToStopAccessTimes();
        if (regularFile && FileFacts.livesInMemory(file)) {
            directReads = DirectReads.ALL;
        } else {
            directReads = file.canReadWithoutWaiting() ? DirectReads.CACHED : DirectReads.NONE;
        }
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return io.operation() == BlockOperation.READ
                && directReads != DirectReads.NONE
                && file.tryRead(addressOf(io), position, length, directReads == DirectReads.CACHED);
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        switch (io.operation()) {
            case READ -> file.read(addressOf(io), position, length);
            case WRITE -> write(addressOf(io), position, length);
            case WRITE_ZEROES -> zero(position, length, io.deallocates());
            case DEALLOCATE -> deallocate(position, length);
            case FLUSH -> throw new IllegalArgumentException("a file cannot perform " + io.operation());
        }
    }

    static long addressOf(BlockIo io) {
        return io.memory().address() + io.memoryOffset();
    }

    private void write(long address, long position, long length) throws StoreException {
        for (long done = 0; done < length; done += MAX_WRITE_BYTES) {
            file.write(address + done, position + done, Math.min(length - done, MAX_WRITE_BYTES));
        }
    }

    /** Never by writing zeros, which would hold up every write behind a host's trim of the whole disk. */
    private void deallocate(long position, long length) throws StoreException {
        switch (deallocation) {
            case ZEROES -> zero(position, length, true);
            case DISCARDS -> {
                long start = BitUtil.align(position, DISCARD_UNIT_BYTES);
                long end = (position + length) & -DISCARD_UNIT_BYTES;
                if (start < end) {
                    file.tryDiscard(start, end - start);
                }
            }
            case NONE -> {}
        }
    }

    private void zero(long position, long length, boolean deallocate) throws StoreException {
        if (deallocate && file.tryFallocate(OpenFile.FALLOC_PUNCH_HOLE, position, length)) {
            return;
        }
        // ZERO_RANGE allocates, which would fill a sparse file that was meant to shrink.
        boolean keepSparse = deallocate && regularFile;
        if (keepSparse || !file.tryFallocate(OpenFile.FALLOC_ZERO_RANGE, position, length)) {
            overwriteWithZeros(position, length);
        }
    }

    /** The way that works everywhere. It skips what is zero already, so holes stay holes. */
    void overwriteWithZeros(long position, long length) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment chunk = arena.allocate(Math.min(length, ZEROING_CHUNK_BYTES));
            for (long done = 0; done < length; done += ZEROING_CHUNK_BYTES) {
                long bytes = Math.min(length - done, ZEROING_CHUNK_BYTES);
                file.read(chunk.address(), position + done, bytes);
                if (MemorySegment.mismatch(chunk, 0, bytes, ZEROS, 0, bytes) >= 0) {
                    write(ZEROS.address(), position + done, bytes);
                }
            }
        }
    }

    @Override
    public void requireIntact() throws StoreException {
        // A write past a truncated end would grow the file again, and the lost blocks would then read as zeros.
        if (regularFile) {
            FileFacts.requireIntact(file, sizeBytes);
        }
    }

    @Override
    public void sync() throws StoreException {
        file.sync();
    }

    @Override
    public long currentSizeBytes() throws StoreException {
        return file.sizeBytes();
    }

    @Override
    public void growTo(long newSizeBytes) throws IOException, StoreException {
        if (file.sizeBytes() < newSizeBytes) {
            if (!regularFile) {
                throw new IOException("a block device cannot be grown from here; grow it first, then adopt its size");
            }
            file.setSize(newSizeBytes);
        }
        sizeBytes = newSizeBytes;
    }

    @Override
    public Deallocation deallocation() {
        return deallocation;
    }

    @Override
    public void close() {
        file.close();
    }
}
