package io.nvmeof.block.qcow2;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The file that holds an image's clusters. Any thread may read and sync, and one at a time may change it. */
final class ImageFile {
    private final Store store;
    private final AtomicLong recyclings = new AtomicLong();
    private volatile long sizeBytes;
    private @Nullable StoreException failedSync;

    ImageFile(Store store) throws StoreException {
        this.store = store;
        sizeBytes = store.currentSizeBytes();
    }

    long sizeBytes() {
        return sizeBytes;
    }

    boolean tryRead(long address, long position, long length) {
        return Bytes.tryRead(store, address, position, length);
    }

    /** QEMU ends a file within its last cluster, whose rest is zeros. */
    void read(long address, long position, long length) throws StoreException {
        long stored = Math.clamp(sizeBytes - position, 0, length);
        Bytes.read(store, address, position, stored);
        Bytes.clear(address + stored, length - stored);
    }

    ByteBuffer read(long position, int length) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(length);
            read(bytes.address(), position, length);
            return ByteBuffer.wrap(bytes.toArray(JAVA_BYTE));
        }
    }

    long[] readTable(long position, int entries) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = arena.allocate(Bytes.BIG_LONG, entries);
            read(table.address(), position, table.byteSize());
            return table.toArray(Bytes.BIG_LONG);
        }
    }

    void write(long address, long position, long length) throws StoreException {
        Bytes.write(store, address, position, length);
    }

    void write(long position, ByteBuffer content) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(content.capacity()).copyFrom(MemorySegment.ofBuffer(content.clear()));
            write(bytes.address(), position, bytes.byteSize());
        }
    }

    void writeTable(long position, long... entries) throws StoreException {
        try (Arena arena = Arena.ofConfined()) {
            write(arena.allocateFrom(Bytes.BIG_LONG, entries).address(), position, (long) entries.length * Long.BYTES);
        }
    }

    /** Makes the range zeros, without storage where that is possible. The file grows to hold it. */
    void zero(long position, long length) throws StoreException {
        long stored = Math.clamp(sizeBytes - position, 0, length);
        if (stored > 0) {
            Bytes.zero(store, position, stored);
        }
        growTo(position + length);
    }

    /** Frees the storage of bytes that no longer matter. */
    void deallocate(long position, long length) throws StoreException {
        if (length > 0) {
            Bytes.deallocate(store, position, length);
        }
    }

    void growTo(long wantedBytes) throws StoreException {
        if (wantedBytes > sizeBytes) {
            try {
                store.growTo(wantedBytes);
            } catch (IOException e) {
                throw StoreException.of(String.valueOf(e.getMessage()));
            }
            sizeBytes = wantedBytes;
        }
    }

    /** Linux tells only one sync of a failure, and that may be the format's own rather than a host's. */
    synchronized void sync() throws StoreException {
        if (failedSync == null) {
            try {
                store.sync();
                return;
            } catch (StoreException e) {
                failedSync = e.forGood();
            }
        }
        throw failedSync;
    }

    /** Comes before a freed cluster is given other content, since a slow read may still be on its way there. */
    void announceRecycling() {
        recyclings.incrementAndGet();
    }

    long mark() {
        return recyclings.get();
    }

    boolean hasRecycledSince(long mark) {
        VarHandle.acquireFence();
        return recyclings.get() != mark;
    }

    void requireIntact() throws StoreException {
        store.requireIntact();
    }

    void close() {
        store.close();
    }
}
