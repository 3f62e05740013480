package io.nvmeof.block.store;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockIo;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A few operations whose ranges have been checked, offered to a {@link Store} together. One thread reuses it. */
public final class Burst {
    static final int CAPACITY = 32;

    private final @Nullable BlockIo[] operations = new BlockIo[CAPACITY];
    private final long[] positions = new long[CAPACITY];
    private final long[] lengths = new long[CAPACITY];
    private final boolean[] done = new boolean[CAPACITY];
    private int size;

    public void add(BlockIo io, int blockBytes) {
        operations[size] = io;
        positions[size] = io.block() * blockBytes;
        lengths[size] = io.count() * blockBytes;
        done[size] = false;
        size++;
    }

    /** Also lets go of the operations, each of which would keep its caller's whole connection. */
    public void clear() {
        Arrays.fill(operations, 0, size, null);
        size = 0;
    }

    public int size() {
        return size;
    }

    public boolean isFull() {
        return size == CAPACITY;
    }

    public BlockIo io(int index) {
        return requireNonNull(operations[index]);
    }

    public long position(int index) {
        return positions[index];
    }

    public long length(int index) {
        return lengths[index];
    }

    public boolean isDone(int index) {
        return done[index];
    }

    /** Marked operations go first, so none of them may overlap an earlier one that is not marked. */
    void unmarkOvertakers() {
        for (int earlier = 0; earlier < size; earlier++) {
            for (int later = earlier + 1; later < size && !done[earlier]; later++) {
                boolean apart = positions[later] >= positions[earlier] + lengths[earlier]
                        || positions[earlier] >= positions[later] + lengths[later];
                done[later] &= apart;
            }
        }
    }

    public void unmarkAll() {
        Arrays.fill(done, false);
    }

    void setDone(int index, boolean value) {
        done[index] = value;
    }
}
