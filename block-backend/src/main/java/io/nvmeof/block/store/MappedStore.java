package io.nvmeof.block.store;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.Scratch;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.agrona.UnsafeApi;
import org.jspecify.annotations.Nullable;

/**
 * A file whose resident pages are read through a mapping, and take small writes there by {@link KernelCopy}. Everything
 * else goes to the {@link FileStore}.
 */
public final class MappedStore implements Store {
    /** The first write to a clean page faults, which for many pages costs more than one pwrite. */
    private static final int LARGEST_MAPPED_WRITE_BYTES = 16 * 1024;

    /** A larger image is unlikely to stay cached, and its page tables would take over 32 MiB that Linux never reclaims. */
    private static final long LARGEST_AUTOMATIC_MAPPING_BYTES = 16L << 30;

    private final FileStore fileStore;
    private final OpenFile file;

    /** Every mapping so far, since a lease or a read may still be using an older, shorter one. */
    private final List<Pages> mappings = new CopyOnWriteArrayList<>();

    // Replaced in this order when the file grows, before any operation on the new part can arrive.
    private volatile Pages pages;
    private volatile @Nullable Residency residency;

    public MappedStore(FileStore fileStore) throws IOException {
        this.fileStore = fileStore;
        file = fileStore.file;
        map(fileStore.sizeBytes);
    }

    /** The file itself, unless it is a small enough regular one that can be mapped. */
    public static Store whereItSuits(FileStore file) {
        try {
            return file.regularFile && file.sizeBytes <= LARGEST_AUTOMATIC_MAPPING_BYTES ? new MappedStore(file) : file;
        } catch (IOException _) {
            return file;
        }
    }

    private void map(long sizeBytes) throws IOException {
        boolean tellsResidency = kernelTellsResidency(file.procPath());
        // The kernel refuses to copy into a mapping that is not writable, and those writes then go to the file.
        try {
            pages = Pages.map(file, sizeBytes, !fileStore.readOnly && sizeBytes % Pages.PAGE_BYTES == 0);
        } catch (IOException | RuntimeException e) {
            throw new IOException("cannot map it (" + e.getMessage() + "); use the file back end", e);
        }
        mappings.add(pages);
        // Otherwise a fault on a resident page may start read-ahead, on the reactor.
        pages.advise(Pages.MADV_RANDOM, 0, sizeBytes);
        residency = tellsResidency ? new Residency(pages.memory()) : null;
    }

    /** To anyone who neither owns a file nor may write it, mincore reports every page as resident. */
    private static boolean kernelTellsResidency(Path path) throws IOException {
        return Files.isWritable(path) || Files.getOwner(path).equals(Files.getOwner(Path.of("/proc/self")));
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return false;
    }

    @Override
    public boolean readsInBursts() {
        return true;
    }

    @Override
    public void tryReads(Burst reads) {
        long nowNs = System.nanoTime();
        for (int i = 0; i < reads.size(); i++) {
            reads.setDone(i, resident(reads.position(i), reads.length(i), nowNs));
        }
        touchMarked(reads);
        for (int i = 0; i < reads.size(); i++) {
            BlockIo io = reads.io(i);
            long position = reads.position(i);
            long length = reads.length(i);
            boolean done = reads.isDone(i)
                    && (io.mayLease()
                            ? surelyHolds(position, length, nowNs)
                            : tryCopy(position, FileStore.addressOf(io), length, nowNs));
            reads.setDone(i, done || fileStore.tryAtOnce(io.allowLease(false), position, length));
        }
    }

    /** A page that is not resident would be read from the disk first, only to be overwritten. */
    @Override
    public void tryWrites(Burst writes) {
        long nowNs = System.nanoTime();
        for (int i = 0; i < writes.size(); i++) {
            long length = writes.length(i);
            boolean suits = length <= LARGEST_MAPPED_WRITE_BYTES && KernelCopy.keepsBlocksWhole(writes.io(i), length);
            writes.setDone(i, suits && resident(writes.position(i), length, nowNs));
        }
        touchMarked(writes);
        writes.unmarkOvertakers();
        KernelCopy.copyMarked(writes, pages.memory().address());
    }

    /** Touching all pages before copying any lets the waits for memory overlap. If one is gone, it unmarks all. */
    private void touchMarked(Burst burst) {
        if (burst.size() > 1
                && !GuardedCopy.tryTouchMarked(burst, pages.memory().address())) {
            burst.unmarkAll();
        }
    }

    private boolean resident(long position, long length, long nowNs) {
        Residency known = residency;
        return known != null && known.covers(position, length, nowNs);
    }

    /** Copies resident bytes, and tells whether they are surely still part of the file. */
    private boolean tryCopy(long position, long destination, long length, long nowNs) {
        MemorySegment view = pages.memory();
        if (!GuardedCopy.tryCopy(view.address() + position, destination, length)) {
            return false;
        }
        if (UnsafeApi.getByte(destination + length - 1) != 0) {
            return true;
        }
        // The rest of the page in which a truncated file ends reads as zeros. Only the page after it faults.
        long nextPage = Pages.roundUp(position + length);
        return nextPage < view.byteSize()
                && resident(nextPage, Long.BYTES, nowNs)
                && GuardedCopy.tryCopy(view.address() + nextPage, Scratch.get().address(), Long.BYTES);
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {

        fileStore.perform(io, position, length);
        Residency known = residency;
        if (known != null && io.operation().modifies() && io.operation() != BlockOperation.WRITE) {
            known.forget(position, length);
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
        } catch (IOException e) {
            throw new IOException("it has grown, but " + e.getMessage(), e);
        }
    }

    @Override
    public Pages pages() {
        return pages;
    }

    @Override
    public boolean stillHolds(long position, long length) {
        try {
            return surelyHolds(position, length, System.nanoTime()) || file.sizeBytes() >= position + length;
        } catch (StoreException _) {
            return false;
        }
    }

    private boolean surelyHolds(long position, long length, long nowNs) {
        return tryCopy(position + length - Long.BYTES, Scratch.get().address(), Long.BYTES, nowNs);
    }

    @Override
    public Deallocation deallocation() {
        return fileStore.deallocation();
    }

    @Override
    public void close() {
        fileStore.close();
        mappings.forEach(Pages::release);
    }
}
