package io.nvmeof.block.store;

import io.nvmeof.block.system.Errno;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import io.nvmeof.block.system.Syscall;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Properties;
import net.openhft.chronicle.bytes.BytesStore;
import net.openhft.chronicle.bytes.MappedBytesStore;
import net.openhft.chronicle.bytes.MappedFile;
import net.openhft.chronicle.bytes.SyncMode;
import net.openhft.chronicle.core.io.BackgroundResourceReleaser;
import net.openhft.chronicle.core.io.ReferenceOwner;
import net.openhft.chronicle.core.io.SingleThreadedChecked;
import org.agrona.UnsafeApi;

/**
 * A disk's pages, in a mapping or in memory. Chronicle Bytes owns them, and frees them with their last reference: the
 * store has one, and so has each channel with leases. No other class names Chronicle, so only its users pay for loading it.
 */
public final class Pages {
    static final int PAGE_BYTES = UnsafeApi.pageSize();
    static final int MADV_RANDOM = 1;

    static final int MADV_DONTNEED = 4;
    static final int MADV_HUGEPAGE = 14;

    static {
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
        Properties properties = System.getProperties();
        properties.putIfAbsent("disable.perf.info", "true");
        properties.putIfAbsent("org.slf4j.simpleLogger.log.net.openhft", "warn");
        // If its releasing thread could not start, even once, Chronicle could never again free anything.
        properties.putIfAbsent("background.releaser", "false");
        // Otherwise Chronicle applies any system.properties file in the working folder or its parent.
        properties.putIfAbsent("system.properties", "/dev/null");
    }

    private static final ReferenceOwner OWNER = ReferenceOwner.temporary("image");

    private final MemorySegment memory;
    private final MemorySegment leasedView;
    private final BytesStore<?, ?> store;

    private Pages(BytesStore<?, ?> store, long address, long sizeBytes) {
        this.store = store;
        this.memory = MemorySegment.ofAddress(address).reinterpret(sizeBytes);
        leasedView = memory.asReadOnly();
        if (store instanceof SingleThreadedChecked checked) {
            checked.singleThreadedCheckDisabled(true);
        }
    }

    /** Zeroed memory that is committed page by page as it is written. */
    static Pages allocate(long sizeBytes) throws StoreException {
        long alignedBytes = roundUp(sizeBytes);
        BytesStore<?, Void> store;
        try {
            store = BytesStore.lazyNativeBytesStoreWithFixedCapacity(Math.addExact(alignedBytes, PAGE_BYTES));
        } catch (OutOfMemoryError | AssertionError | IllegalArgumentException | ArithmeticException e) {
            throw new StoreException("allocate it", Errno.ENOMEM);
        }
        store.reserveTransfer(ReferenceOwner.INIT, OWNER);
        Pages pages = new Pages(store, roundUp(store.addressForWrite(0)), sizeBytes);
        // The allocator may hand out used memory.
        if (pages.advise(MADV_DONTNEED, 0, alignedBytes) < 0) {
            pages.memory.fill((byte) 0);
        }
        return pages;
    }

    /** Only a whole number of pages may be mapped writable, since Chronicle would grow the file to one. */
    static Pages map(OpenFile file, long sizeBytes, boolean writable) throws IOException {
        MappedFile mapped = MappedFile.ofSingle(file.procPath().toFile(), sizeBytes, !writable);
        MappedBytesStore store;
        try (mapped) {
            mapped.syncMode(SyncMode.NONE);
            store = mapped.acquireByteStore(OWNER, 0);
        }
        BackgroundResourceReleaser.releasePendingResources();
        // A closed file keeps its own reference to the mapping, unless Chronicle was told to retain mappings.
        if (store.refCount() > 1) {
            store.release(mapped);
        }
        return new Pages(store, store.addressForRead(0), sizeBytes);
    }

    static long roundDown(long position) {
        return position & -PAGE_BYTES;
    }

    static long roundUp(long position) {
        return roundDown(position + PAGE_BYTES - 1);
    }

    MemorySegment memory() {
        return memory;
    }

    /** Applies madvise to every page that the range touches. Returns 0 or a negated {@link Errno}. */
    long advise(int advice, long position, long length) {
        long start = roundDown(position);
        return Syscall.MADVISE.call(memory.address() + start, position + length - start, advice);
    }

    /** What leases show. */
    public MemorySegment readOnlyView() {
        return leasedView;
    }

    /** Copies at least 8 bytes to off-heap memory. False if their pages have gone. */
    public boolean tryCopy(long position, long destinationAddress, long length) {
        return GuardedCopy.tryCopy(memory.address() + position, destinationAddress, length);
    }

    /** Takes one more reference. */
    public void reserve() {
        store.reserve(OWNER);
    }

    /** Gives up one reference, from any thread. */
    public void release() {
        store.release(OWNER);
    }
}
