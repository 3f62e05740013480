package io.nvmeof.block;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * A file whose resident pages are read through a mapping. Everything else goes to the {@link FileStore}: a store into a
 * mapping could be cut short within a block by a kill, and would fault on a full disk.
 */
final class MappedStore implements Store {
    private final FileStore fileStore;
    private final OpenFile file;

    /** Every mapping so far, since a lease or a read may still be using an older, shorter one. */
    private final List<Pages> mappings = new CopyOnWriteArrayList<>();

    // Replaced in this order when the file grows, before any operation on the new part can arrive.
    private volatile Pages pages;
    private volatile @Nullable Residency residency;
    private volatile MemorySegment leasedView;

    MappedStore(FileStore fileStore, OpenFile file, long sizeBytes) throws IOException {
        this.fileStore = fileStore;
        this.file = file;
        map(sizeBytes);
    }

    private void map(long sizeBytes) throws IOException {
        boolean tellsResidency = kernelTellsResidency(file.procPath());
        pages = Pages.map(file, sizeBytes);
        mappings.add(pages);
        // Otherwise a fault on a resident page may start read-ahead, on the reactor.
        pages.advise(Pages.MADV_RANDOM, 0, sizeBytes);
        residency = tellsResidency ? new Residency(pages.memory()) : null;
        leasedView = pages.memory().asReadOnly();
    }

    /** To anyone who neither owns a file nor may write it, mincore reports every page as resident. */
    private static boolean kernelTellsResidency(Path path) throws IOException {
        return Files.isWritable(path) || Files.getOwner(path).equals(Files.getOwner(Path.of("/proc/self")));
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return switch (io.operation()) {
            case READ ->
                (resident(position, length) && tryCopy(position, FileStore.addressOf(io), length))
                        || fileStore.tryAtOnce(io, position, length);
            case LEASE ->
                resident(position, length)
                        && tryCopy(position + length - Long.BYTES, Scratch.get().address(), Long.BYTES);
            case FLUSH, WRITE, WRITE_ZEROES, DEALLOCATE -> false;
        };
    }

    private boolean resident(long position, long length) {
        Residency known = residency;
        return known != null && known.covers(position, length, System.nanoTime());
    }

    /** Copies resident bytes, and tells whether they are surely still part of the file. */
    private boolean tryCopy(long position, long destination, long length) {
        MemorySegment view = leasedView;
        if (!GuardedCopy.tryCopy(view.address() + position, destination, length)) {
            return false;
        }
        if (UnsafeApi.getByte(destination + length - 1) != 0) {
            return true;
        }
        // The rest of the page in which a truncated file ends reads as zeros. Only the page after it faults.
        long nextPage = Pages.roundUp(position + length);
        return nextPage < view.byteSize()
                && resident(nextPage, Long.BYTES)
                && GuardedCopy.tryCopy(view.address() + nextPage, Scratch.get().address(), Long.BYTES);
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        if (io.operation() == BlockOperation.LEASE) {
            populate(position, length);
            return;
        }
        fileStore.perform(io, position, length);
        Residency known = residency;
        if (known != null && io.operation().modifies() && io.operation() != BlockOperation.WRITE) {
            known.forget(position, length);
        }
    }

    private void populate(long position, long length) throws StoreException {
        // One page more, since tryCopy may want it next time.
        pages.advise(
                Pages.MADV_WILLNEED, position, Math.min(length + Pages.PAGE_BYTES, leasedView.byteSize() - position));
        long result = pages.advise(Pages.MADV_POPULATE_READ, position, length);
        long mappedBytes = leasedView.byteSize();
        if (file.sizeBytes() < mappedBytes) {
            throw StoreException.truncated();
        }
        if (result == -Errno.EINVAL) {
            populateByReading(position, length);
        } else {
            StoreException.check("read", result);
        }
    }

    /** For kernels before 5.14. */
    private void populateByReading(long position, long length) throws StoreException {
        for (long page = Pages.roundDown(position); page < position + length; page += Pages.PAGE_BYTES) {
            file.read(Scratch.get().address(), page, 1);
        }
    }

    @Override
    public void requireIntact() throws StoreException {
        fileStore.requireIntact();
    }

    @Override
    public void sync() throws StoreException {
        fileStore.sync();
    }

    @Override
    public long currentSizeBytes() throws StoreException {
        return fileStore.currentSizeBytes();
    }

    @Override
    public void growTo(long sizeBytes) throws IOException, StoreException {
        fileStore.growTo(sizeBytes);
        try {
            map(sizeBytes);
        } catch (IOException | RuntimeException e) {
            throw new IOException(
                    "it has grown, but cannot be mapped (" + e.getMessage() + "); use the file back end", e);
        }
    }

    @Override
    public MemorySegment pages() {
        return leasedView;
    }

    @Override
    public void close() {
        fileStore.close();
    }

    @Override
    public void freePages() {
        mappings.forEach(Pages::free);
    }
}
