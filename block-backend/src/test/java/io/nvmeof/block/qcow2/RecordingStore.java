package io.nvmeof.block.qcow2;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.function.Executable;

/** A file in memory that knows which of its writes a power cut could lose. */
final class RecordingStore implements Store {
    private static final int SECTOR = 512;
    private static final int ENOSPC = 28;

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Piece(int position, byte[] content) {}

    private final List<List<Piece>> unsyncedWrites = new ArrayList<>();
    private final List<Integer> unsyncedSizes = new ArrayList<>();
    private byte[] content;
    private byte[] durable;

    /** Runs once. */
    Executable beforeRead;

    Runnable beforeSync = () -> {};
    BooleanSupplier full = () -> false;

    RecordingStore(byte[] content) {
        this.content = content.clone();
        durable = content;
    }

    /** What a kill would leave. */
    byte[] content() {
        return content;
    }

    /** A sector survives if both it and its write do. Each size that the file has had may be the last. */
    byte[] afterPowerCut(BooleanSupplier keepsWrite, BooleanSupplier keepsSector) {
        int size = durable.length;
        for (int later : unsyncedSizes) {
            size = keepsWrite.getAsBoolean() ? later : size;
        }
        byte[] left = Arrays.copyOf(durable, size);
        for (List<Piece> write : unsyncedWrites) {
            for (Piece piece : keepsWrite.getAsBoolean() ? write : List.<Piece>of()) {
                if (keepsSector.getAsBoolean() && piece.position() + piece.content().length <= size) {
                    System.arraycopy(piece.content(), 0, left, piece.position(), piece.content().length);
                }
            }
        }
        return left;
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return false;
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        long address = io.memoryOffset();
        if (io.operation() == BlockOperation.READ && beforeRead != null) {
            Executable action = beforeRead;
            beforeRead = null;
            Assertions.assertDoesNotThrow(action);
            // The action has reused this thread's operation.
            io.read(0, 0, MemorySegment.NULL.reinterpret(Long.MAX_VALUE), address);
        }
        MemorySegment range = MemorySegment.ofArray(content).asSlice(position, length);
        switch (io.operation()) {
            case READ -> {
                io.memory().asSlice(io.memoryOffset(), length).copyFrom(range);
                return;
            }
            case WRITE -> {
                requireSpace();
                range.copyFrom(io.memory().asSlice(io.memoryOffset(), length));
            }
            default -> range.fill((byte) 0);
        }
        List<Piece> pieces = new ArrayList<>();
        for (int start = (int) position; start < position + length; start += SECTOR - start % SECTOR) {
            int end = (int) Math.min(position + length, start + SECTOR - start % SECTOR);
            pieces.add(new Piece(start, Arrays.copyOfRange(content, start, end)));
        }
        unsyncedWrites.add(pieces);
    }

    @Override
    public void sync() {
        if (!unsyncedWrites.isEmpty() || !unsyncedSizes.isEmpty()) {
            beforeSync.run();
        }
        durable = content.clone();
        unsyncedWrites.clear();
        unsyncedSizes.clear();
    }

    @Override
    public void growTo(long sizeBytes) throws StoreException {
        requireSpace();
        content = Arrays.copyOf(content, (int) sizeBytes);
        unsyncedSizes.add(content.length);
    }

    @Override
    public long currentSizeBytes() {
        return content.length;
    }

    @Override
    public void requireIntact() {}

    @Override
    public void close() {}

    private void requireSpace() throws StoreException {
        if (full.getAsBoolean()) {
            throw new StoreException("write", ENOSPC);
        }
    }
}
