package io.nvmeof.block.api;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One operation. The caller owns it and reuses it: set it up, submit it, and read its {@link #status} once it has
 * completed. Blocks and counts are in the device's blocks, and a count of 0 does nothing. Memory is off-heap, and must
 * stay allocated until completion. Writes are fastest from memory that is aligned to a block.
 */
public final class BlockIo {
    /** The link of the one queue or mailbox that holds this operation. */
    @Nullable
    BlockIo next;

    /** Where the completion goes. Null unless the operation is in flight. */
    @Nullable
    BlockMailbox mailbox;

    private BlockOperation operation = BlockOperation.FLUSH;
    private long block;
    private long count;
    private MemorySegment memory = MemorySegment.NULL;
    private long memoryOffset;
    private boolean fua;
    private boolean deallocates;
    private @Nullable Runnable giveBack;
    private long leaseMark;
    private BlockStatus status = BlockStatus.IO_ERROR;
    private BlockHandler handler = _ -> {};

    public BlockIo read(long block, long count, MemorySegment memory, long offset) {
        if (memory.isReadOnly()) {
            throw new IllegalArgumentException("cannot read into read-only memory");
        }
        return setUp(BlockOperation.READ, block, count, memory, offset);
    }

    /** With {@code fua}, completes only once these blocks are durable. */
    public BlockIo write(long block, long count, MemorySegment memory, long offset, boolean fua) {
        setUp(BlockOperation.WRITE, block, count, memory, offset);
        this.fua = fua;
        return this;
    }

    /** Makes durable every change that completed, on any channel, before this is submitted. */
    public BlockIo flush() {
        return setUp(BlockOperation.FLUSH, 0, 0, MemorySegment.NULL, 0);
    }

    /** With {@code deallocate}, the storage under the blocks is freed where that is possible. */
    public BlockIo writeZeroes(long block, long count, boolean deallocate, boolean fua) {
        setUp(BlockOperation.WRITE_ZEROES, block, count, MemorySegment.NULL, 0);
        this.deallocates = deallocate;
        this.fua = fua;
        return this;
    }

    /** Frees the storage under the blocks, as {@link BlockDevice#deallocation} says. */
    public BlockIo deallocate(long block, long count) {
        setUp(BlockOperation.DEALLOCATE, block, count, MemorySegment.NULL, 0);
        this.deallocates = true;
        return this;
    }

    /**
     * Reads at least one block without a copy: on success, {@link #memory} and {@link #memoryOffset} give the device's
     * own pages until {@link BlockChannel#release}. The segment is read-only, and the same instance for every lease
     * until the device is resized. Later writes show through it, which the release then tells. Only copy from it: a checksum over the pages of a
     * truncated file kills the JVM.
     */
    public BlockIo lease(long block, long count) {
        if (count == 0) {
            throw new IllegalArgumentException("a lease needs at least one block");
        }
        return setUp(BlockOperation.LEASE, block, count, MemorySegment.NULL, 0);
    }

    private BlockIo setUp(BlockOperation operation, long block, long count, MemorySegment memory, long offset) {
        requireIdle();
        if (!memory.isNative()) {
            throw new IllegalArgumentException("block I/O needs off-heap memory");
        }
        this.operation = operation;
        this.block = block;
        this.count = count;
        this.memory = memory;
        this.memoryOffset = offset;
        this.fua = false;
        this.deallocates = false;
        return this;
    }

    public BlockOperation operation() {
        return operation;
    }

    public long block() {
        return block;
    }

    public long count() {
        return count;
    }

    public MemorySegment memory() {
        return memory;
    }

    public long memoryOffset() {
        return memoryOffset;
    }

    public boolean fua() {
        return fua;
    }

    public boolean deallocates() {
        return deallocates;
    }

    /** Valid once the operation has completed. */
    public BlockStatus status() {
        return status;
    }

    /** Whose operation it is, for a caller that polls for several. It survives reuse, and no device calls it. */
    public BlockHandler handler() {
        return handler;
    }

    public BlockIo attach(BlockHandler owner) {
        handler = owner;
        return this;
    }

    /** For devices: throws if the operation is in flight or holds a lease. */
    public void requireIdle() {
        if (mailbox != null || giveBack != null) {
            throw new IllegalStateException(
                    giveBack != null ? "the lease was not released" : "the operation is in flight");
        }
    }

    /** For devices: records the outcome. */
    public void setStatus(BlockStatus status) {
        this.status = status;
    }

    /** For devices: records the pages of a successful lease, a mark of the device's own, and how to give them back. */
    public void beginLease(MemorySegment pages, long offset, long mark, Runnable release) {
        leaseMark = mark;
        memory = pages;
        memoryOffset = offset;
        giveBack = release;
    }

    /** For devices: what {@link #beginLease} was given. Throws if the operation holds no lease. */
    public long leaseMark() {
        if (giveBack == null) {
            throw new IllegalStateException("the operation holds no lease");
        }
        return leaseMark;
    }

    /** For devices: gives the pages back. */
    public void endLease() {
        memory = MemorySegment.NULL;
        requireNonNull(giveBack).run();
        giveBack = null;
    }
}
