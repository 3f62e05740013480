package io.nvmeof.block.qcow2;

import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import org.jspecify.annotations.Nullable;

/** What shows through where an image has no cluster: a read-only store, and zeros past its end. */
public final class Backing {
    /** Tells where a store has holes. */
    @FunctionalInterface
    public interface DataFinder {
        /** The first byte of the range that may not be zero, or at least its end. Its start is always right. */
        long nextData(long position, long end) throws StoreException;
    }

    public static final Backing NONE = new Backing(null, 0, (_, end) -> end, () -> {});

    private final @Nullable Store store;
    private final long sizeBytes;
    private final DataFinder finder;
    private final Runnable release;

    private Backing(@Nullable Store store, long sizeBytes, DataFinder finder, Runnable release) {
        this.store = store;
        this.sizeBytes = sizeBytes;
        this.finder = finder;
        this.release = release;
    }

    /** The image that gets it will close the store. */
    public static Backing of(Store store, DataFinder finder) throws StoreException {
        return of(store, finder, store::close);
    }

    /** The same, for a store that something else has to close. */
    public static Backing of(Store store, DataFinder finder, Runnable release) throws StoreException {
        return new Backing(store, store.currentSizeBytes(), finder, release);
    }

    boolean covers(long position) {
        return position < sizeBytes;
    }

    boolean tryRead(long address, long position, long length) {
        long stored = clearPastEnd(address, position, length);
        return store == null || stored == 0 || Bytes.tryRead(store, address, position, stored);
    }

    void read(long address, long position, long length) throws StoreException {
        long stored = clearPastEnd(address, position, length);
        if (store != null && stored > 0) {
            Bytes.read(store, address, position, stored);
        }
    }

    long nextData(long position, long end) throws StoreException {
        long storedEnd = Math.min(end, sizeBytes);
        long found = position < storedEnd ? finder.nextData(position, storedEnd) : end;
        return found < storedEnd ? found : end;
    }

    public void close() {
        release.run();
    }

    /** Returns how many bytes are left to read. */
    private long clearPastEnd(long address, long position, long length) {
        long stored = Math.clamp(sizeBytes - position, 0, length);
        if (stored < length) {
            Bytes.clear(address + stored, length - stored);
        }
        return stored;
    }
}
