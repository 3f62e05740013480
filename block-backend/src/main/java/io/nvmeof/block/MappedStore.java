package io.nvmeof.block;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * A file whose resident pages are read through a mapping. Everything else goes to the {@link FileStore}: a store into a
 * mapping could be cut short within a block by a kill, and would fault on a full disk.
 */
final class MappedStore implements Store {
    private final FileStore fileStore;
    private final OpenFile file;
    private final Pages pages;
    private final MemorySegment leasedView;
    private final @Nullable Residency residency;

    MappedStore(FileStore fileStore, OpenFile file, long sizeBytes) throws IOException {
        this.fileStore = fileStore;
        this.file = file;
        pages = Pages.map(file, sizeBytes);
        leasedView = pages.memory().asReadOnly();
        // Otherwise a fault on a resident page may start read-ahead, on the reactor.
        pages.advise(Pages.MADV_RANDOM, 0, sizeBytes);
        residency = kernelTellsResidency(file.procPath()) ? new Residency(leasedView) : null;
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
        return residency != null && residency.covers(position, length, System.nanoTime());
    }

    /** Copies resident bytes, and tells whether they are surely still part of the file. */
    private boolean tryCopy(long position, long destination, long length) {
        if (!GuardedCopy.tryCopy(leasedView.address() + position, destination, length)) {
            return false;
        }
        if (UnsafeApi.getByte(destination + length - 1) != 0) {
            return true;
        }
        // The rest of the page in which a truncated file ends reads as zeros. Only the page after it faults.
        long nextPage = Pages.roundUp(position + length);
        return nextPage < leasedView.byteSize()
                && resident(nextPage, Long.BYTES)
                && GuardedCopy.tryCopy(
                        leasedView.address() + nextPage, Scratch.get().address(), Long.BYTES);
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        if (io.operation() == BlockOperation.LEASE) {
            populate(position, length);
            return;
        }
        fileStore.perform(io, position, length);
        if (residency != null && io.operation().modifies() && io.operation() != BlockOperation.WRITE) {
            residency.forget(position, length);
        }
    }

    private void populate(long position, long length) throws StoreException {
        // One page more, since tryCopy may want it next time.
        pages.advise(
                Pages.MADV_WILLNEED, position, Math.min(length + Pages.PAGE_BYTES, leasedView.byteSize() - position));
        long result = pages.advise(Pages.MADV_POPULATE_READ, position, length);
        if (file.sizeBytes() < leasedView.byteSize()) {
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
    public MemorySegment pages() {
        return leasedView;
    }

    @Override
    public void close() {
        fileStore.close();
    }

    @Override
    public void freePages() {
        pages.free();
    }
}
