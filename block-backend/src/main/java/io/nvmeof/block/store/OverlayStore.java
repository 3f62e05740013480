package io.nvmeof.block.store;

import static io.nvmeof.block.store.OverlayIndex.UNCHANGED;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.UnsafeApi;

/**
 * Keeps every change out of another store, which it only reads, and forgets them when it closes. It works in chunks of
 * one page. An attempt that may not wait can stop halfway, since the worker that then does it all again repeats it.
 */
public final class OverlayStore implements Store {
    private static final int CHUNK_BYTES = OverlayPages.BYTES;
    private static final MemorySegment ZEROS = Arena.global().allocate(CHUNK_BYTES);

    /** A longer range may have too many entries for a reactor. */
    private static final long MAX_ZEROING_AT_ONCE_BYTES = 1024 * 1024;

    private static final ThreadLocal<BlockIo> BASE_READ = ThreadLocal.withInitial(BlockIo::new);

    /** What an overlay hands on to the empty one that follows it. The last to close gives up the store. */
    private record Base(Store store, Geometry geometry, long memoryBytes, List<Path> folders, AtomicInteger users) {}

    private final Base base;
    private final OverlayIndex index;
    private final OverlayPages pages;

    // For the one thread that is making a change.
    private final MemorySegment wholeChunk = Arena.ofAuto().allocate(CHUNK_BYTES);
    private int nextPage = 1;

    /**
     * Takes the store over, unless it throws.
     *
     * @param memoryBytes how much of the changes stays in memory
     * @param folders where the file for the rest may go
     */
    public OverlayStore(Store store, Geometry geometry, long memoryBytes, List<Path> folders) throws StoreException {
        this(new Base(store, geometry, memoryBytes, folders, new AtomicInteger()));
    }

    private OverlayStore(Base base) throws StoreException {
        this.base = base;
        long chunkCount = Math.ceilDiv(base.geometry().sizeBytes(), CHUNK_BYTES);
        index = new OverlayIndex(chunkCount, OverlayIndex.MAX_BYTES);
        try {
            pages = new OverlayPages(Math.min(base.memoryBytes(), chunkCount * CHUNK_BYTES), base.folders());
        } catch (StoreException e) {
            index.close();
            throw e;
        }
        base.users().incrementAndGet();
    }

    /** Another overlay on the same store, with no changes. This one must be open. */
    public OverlayStore emptied() throws StoreException {
        return new OverlayStore(base);
    }

    @Override
    public boolean changesAtOnce() {
        return true;
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        try {
            return io.operation() == BlockOperation.FLUSH || perform(io, position, length, false);
        } catch (StoreException _) {
            return false;
        }
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        perform(io, position, length, true);
    }

    private boolean perform(BlockIo io, long position, long length, boolean mayWait) throws StoreException {
        return switch (io.operation()) {
            case READ -> read(io.memory(), io.memoryOffset(), position, length, mayWait);
            case WRITE -> write(FileStore.addressOf(io), position, length, mayWait);
            case WRITE_ZEROES, DEALLOCATE -> zero(position, position + length, mayWait);
            default -> throw new IllegalArgumentException("an overlay cannot perform " + io.operation());
        };
    }

    /** Reads each run of chunks that lie together in one step. */
    private boolean read(MemorySegment memory, long offset, long position, long length, boolean mayWait)
            throws StoreException {
        long end = position + length;
        for (long start = position; start < end; ) {
            int entry = index.get(start / CHUNK_BYTES);
            long runBytes = Math.min(end, endOfRun(start, entry, end)) - start;
            long at = offset + start - position;
            if (entry < 0) {
                UnsafeApi.setMemory(memory.address() + at, runBytes, (byte) 0);
            } else if (entry == UNCHANGED
                    ? !readBase(memory, at, start, runBytes, mayWait)
                    : !pages.read(entry, start % CHUNK_BYTES, memory.address() + at, runBytes, mayWait)) {
                return false;
            }
            start += runBytes;
        }
        return true;
    }

    private long endOfRun(long start, int firstEntry, long end) {
        long chunk = start / CHUNK_BYTES + 1;
        for (int last = firstEntry; chunk * CHUNK_BYTES < end; chunk++) {
            int next = index.get(chunk);
            if (last > 0 ? next != last + 1 || !pages.adjoinsNext(last) : next != last) {
                break;
            }
            last = next;
        }
        return chunk * CHUNK_BYTES;
    }

    private boolean readBase(MemorySegment memory, long offset, long position, long length, boolean mayWait)
            throws StoreException {
        int blockBytes = base.geometry().blockBytes();
        BlockIo read = BASE_READ.get().read(position / blockBytes, length / blockBytes, memory, offset);
        if (!mayWait) {
            return base.store().tryAtOnce(read, position, length);
        }
        base.store().perform(read, position, length);
        return true;
    }

    private boolean write(long address, long position, long length, boolean mayWait) throws StoreException {
        for (long done = 0; done < length; ) {
            long bytes = Math.min(length - done, CHUNK_BYTES - (position + done) % CHUNK_BYTES);
            if (!writeInChunk(address + done, position + done, bytes, mayWait)) {
                return false;
            }
            done += bytes;
        }
        return true;
    }

    private boolean writeInChunk(long address, long position, long length, boolean mayWait) throws StoreException {
        long chunk = position / CHUNK_BYTES;
        long offset = position % CHUNK_BYTES;
        int entry = index.get(chunk);
        int ownPage = entry < 0 ? ~entry : entry;
        int page = ownPage == UNCHANGED ? nextPage : ownPage;
        if (!mayWait && !pages.canWriteAtOnce(page)) {
            return false;
        }
        if (entry > 0) {
            pages.write(page, offset, address, length);
            return true;
        }
        if (length < CHUNK_BYTES) {
            long start = position - offset;
            if (!read(wholeChunk, 0, start, Math.min(CHUNK_BYTES, currentSizeBytes() - start), mayWait)) {
                return false;
            }
            UnsafeApi.copyMemory(address, wholeChunk.address() + offset, length);
        }
        pages.write(page, 0, length < CHUNK_BYTES ? wholeChunk.address() : address, CHUNK_BYTES);
        index.set(chunk, page);
        if (page == nextPage) {
            nextPage++;
        }
        return true;
    }

    private boolean zero(long start, long end, boolean mayWait) throws StoreException {
        if (!mayWait && end - start > MAX_ZEROING_AT_ONCE_BYTES) {
            return false;
        }
        long wholeStart = Math.min(end, Math.ceilDiv(start, CHUNK_BYTES) * CHUNK_BYTES);
        long wholeEnd = Math.max(wholeStart, end - end % CHUNK_BYTES);
        if (wholeStart < wholeEnd) {
            index.zero(wholeStart / CHUNK_BYTES, wholeEnd / CHUNK_BYTES);
        }
        return zeroInChunk(start, wholeStart, mayWait) && zeroInChunk(wholeEnd, end, mayWait);
    }

    private boolean zeroInChunk(long start, long end, boolean mayWait) throws StoreException {
        return start == end
                || index.get(start / CHUNK_BYTES) < 0
                || writeInChunk(ZEROS.address(), start, end - start, mayWait);
    }

    /** The changes do not depend on the image's name, and a read finds out by itself that the image has shrunk. */
    @Override
    public void requireIntact() {}

    /** The changes end with the process anyway. */
    @Override
    public void sync() {}

    @Override
    public long currentSizeBytes() {
        return base.geometry().sizeBytes();
    }

    @Override
    public void growTo(long sizeBytes) throws IOException {
        throw new IOException("an overlay cannot grow; grow its image while nothing serves that");
    }

    @Override
    public void close() {
        index.close();
        pages.close();
        if (base.users().decrementAndGet() == 0) {
            base.store().close();
        }
    }
}
