package io.nvmeof.target.endurance;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.store.Store;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * Storage that can tell at any moment what a power cut would leave: only what was there when a finished sync began. It
 * keeps the first word of each block. Operations take seeded times, so that whatever does not wait for them shows.
 */
final class ForgetfulStore implements Store {
    static final int BLOCK_BYTES = 512;

    private static final int LONGEST_OPERATION_NS = 100_000;
    private static final int LONGEST_SYNC_NS = 2_000_000;

    private final Random random;
    private final boolean syncsLate;
    private final long[] cached;
    private long[] previousSnapshot;
    private volatile long[] durable;

    /** With {@code syncsLate}, each sync stores only what the one before it should have. */
    ForgetfulStore(int blockCount, long seed, boolean syncsLate) {
        this.syncsLate = syncsLate;
        random = new Random(seed);
        cached = new long[blockCount];
        previousSnapshot = cached.clone();
        durable = cached.clone();
    }

    long[] afterPowerCut() {
        return durable.clone();
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return false;
    }

    @Override
    public void perform(BlockIo io, long position, long length) {
        LockSupport.parkNanos(random.nextInt(LONGEST_OPERATION_NS));
        synchronized (cached) {
            for (int index = 0; index < io.count(); index++) {
                int block = (int) io.block() + index;
                long offset = io.memoryOffset() + (long) index * BLOCK_BYTES;
                switch (io.operation()) {
                    case READ -> io.memory().set(JAVA_LONG_UNALIGNED, offset, cached[block]);
                    case WRITE -> cached[block] = io.memory().get(JAVA_LONG_UNALIGNED, offset);
                    case WRITE_ZEROES, DEALLOCATE -> cached[block] = 0;
                    case FLUSH -> throw new IllegalArgumentException("cannot perform " + io.operation());
                }
            }
        }
    }

    @Override
    public void sync() {
        long[] snapshot;
        synchronized (cached) {
            snapshot = cached.clone();
        }
        LockSupport.parkNanos(random.nextInt(LONGEST_SYNC_NS));
        durable = syncsLate ? previousSnapshot : snapshot;
        previousSnapshot = snapshot;
    }

    @Override
    public void requireIntact() {}

    @Override
    public long currentSizeBytes() {
        return (long) cached.length * BLOCK_BYTES;
    }

    @Override
    public void growTo(long sizeBytes) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
