package io.nvmeof.block.device;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.store.Burst;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Storage whose syncs, and operations on block 0, wait for the test. */
final class GatedStore implements Store {
    final Semaphore syncGate = new Semaphore(0);
    final Semaphore blockZeroGate = new Semaphore(0);
    final List<String> history = new CopyOnWriteArrayList<>();
    volatile boolean writesAtOnce;
    volatile int syncErrno;
    volatile int operationErrno;
    volatile String starvedMethod;

    private final BlockingQueue<String> stalls = new LinkedBlockingQueue<>();

    /** Waits until a worker has reached a gate, and names it. */
    String nextStall() throws InterruptedException {
        return stalls.poll(60, TimeUnit.SECONDS);
    }

    void openGates() {
        syncGate.release(1_000_000);
        blockZeroGate.release(1_000_000);
    }

    @Override
    public boolean changesAtOnce() {
        return writesAtOnce;
    }

    @Override
    public boolean tryAtOnce(BlockIo io, long position, long length) {
        return writesAtOnce && io.operation() == BlockOperation.WRITE && history.add("at once " + io.block());
    }

    @Override
    public void perform(BlockIo io, long position, long length) throws StoreException {
        if (position == 0) {
            stalls.add(io.operation().name());
            blockZeroGate.acquireUninterruptibly();
        }
        if (operationErrno != 0) {
            throw new StoreException("write", operationErrno);
        }
        history.add(io.operation() + " " + io.block());
    }

    @Override
    public void requireIntact() {
        runOutOfMemoryIn("requireIntact");
    }

    @Override
    public void tryWrites(Burst writes) {
        runOutOfMemoryIn("tryWrites");
    }

    private void runOutOfMemoryIn(String method) {
        if (method.equals(starvedMethod)) {
            throw new OutOfMemoryError("in " + method);
        }
    }

    @Override
    public void sync() throws StoreException {
        history.add("sync");
        stalls.add("sync");
        syncGate.acquireUninterruptibly();
        if (syncErrno != 0) {
            throw new StoreException("flush", syncErrno);
        }
    }

    @Override
    public long currentSizeBytes() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void growTo(long sizeBytes) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {
        history.add("close");
    }
}
