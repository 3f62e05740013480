package io.nvmeof.block.device;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockIoQueue;
import io.nvmeof.block.api.BlockMailbox;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.block.api.StateFile;
import io.nvmeof.block.store.Burst;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.ImageException;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Store} asynchronous. Reads, changes and syncs each have their own {@link Lane}, so none queues behind
 * another kind, and a stalled device holds at most {@link #MAX_WORKERS} threads.
 */
public final class StoreDevice implements BlockDevice {
    private static final int READ_WORKERS = 8;
    /** The other lanes have one worker each: file systems serialise the changes to a file anyway. */
    static final int MAX_WORKERS = READ_WORKERS + 2;

    final Lane reads;
    /**
     * In order, or what a dead connection left here could land on top of what its host has sent since. A read that a
     * change has met is done again here, where none can.
     */
    final Lane changes;

    final Lane syncs;
    final Health health;

    private final String name;
    private final UUID identity;
    private final @Nullable StateFile reservations;
    private final Store store;
    private final RecentChanges recentChanges = new RecentChanges();
    private final WorkerPool pool;
    private final Object syncLock = new Object();
    private final List<StoreChannel> channels = new CopyOnWriteArrayList<>();
    /** The leases that are out, and one more until the device is closed. */
    private final AtomicLong pageUsers = new AtomicLong(1);

    private volatile Geometry geometry;
    private volatile boolean closed;

    public StoreDevice(String name, Geometry geometry, UUID identity, Store store) {
        this(name, geometry, identity, null, store, WorkerPool.SHARED);
    }

    public StoreDevice(String name, Geometry geometry, UUID identity, StateFile reservations, Store store) {
        this(name, geometry, identity, reservations, store, WorkerPool.SHARED);
    }

    StoreDevice(
            String name,
            Geometry geometry,
            UUID identity,
            @Nullable StateFile reservations,
            Store store,
            WorkerPool pool) {
        this.reservations = reservations;
        this.name = name;
        this.geometry = geometry;
        this.identity = identity;
        this.store = store;
        this.pool = pool;
        health = new Health(name);
        reads = Lane.separate(pool, READ_WORKERS, this::performReads);
        changes = Lane.separate(pool, 1, this::performChanges);
        syncs = Lane.grouped(pool, this::performSync);
    }

    @Override
    public Geometry geometry() {
        return geometry;
    }

    @Override
    public synchronized Geometry resize(long sizeBytes) throws ImageException {
        Geometry wanted = Geometries.of(name, sizeBytes, geometry.blockBytes(), geometry.readOnly());
        if (sizeBytes < geometry.sizeBytes()) {
            throw new ImageException(
                    name,
                    "it has %s bytes, and shrinking it to %s would lose data; choose a larger size"
                            .formatted(geometry.sizeBytes(), sizeBytes));
        }
        long storedBytes = storedBytes();
        if (storedBytes > sizeBytes) {
            throw new ImageException(
                    name, "another program has grown it to " + storedBytes + " bytes; choose at least that");
        }
        if (storedBytes < sizeBytes && geometry.readOnly()) {
            throw new ImageException(name, "it is read-only; grow it first, then adopt its size");
        }
        if (!wanted.equals(geometry)) {
            grow(wanted);
        }
        return wanted;
    }

    @Override
    public synchronized Geometry adoptSize() throws ImageException {
        return resize(storedBytes());
    }

    /** Throws if blocks have been lost, since growing would bring them back as zeros. */
    private long storedBytes() throws ImageException {
        if (closed) {
            throw new ImageException(name, "it is closed");
        }
        try {
            health.requireWorking();
            store.requireIntact();
            long storedBytes = store.currentSizeBytes();
            if (storedBytes < geometry.sizeBytes()) {
                throw StoreException.truncated();
            }
            return storedBytes - storedBytes % geometry.blockBytes();
        } catch (StoreException e) {
            health.report(e);
            throw new ImageException(name, e.getMessage());
        }
    }

    private void grow(Geometry larger) throws ImageException {
        try {
            store.growTo(larger.sizeBytes());
            if (!larger.readOnly()) {
                sync();
            }
        } catch (IOException | StoreException e) {
            throw new ImageException(name, e.getMessage());
        }
        geometry = larger;
    }

    @Override
    public UUID identity() {
        return identity;
    }

    @Override
    public Deallocation deallocation() {
        return store.deallocation();
    }

    @Override
    public @Nullable StateFile reservations() {
        return reservations;
    }

    @Override
    public BlockChannel openChannel(Runnable wakeup) {
        StoreChannel channel = new StoreChannel(this, wakeup);
        channels.add(channel);
        return channel;
    }

    boolean canLease() {
        return store.pages() != null;
    }

    boolean readsInBursts() {
        return store.readsInBursts();
    }

    /** Completes an operation that is refused or has nothing to do. */
    boolean tryWithoutStore(BlockIo io) {
        BlockOperation operation = io.operation();
        if (closed || health.failed()) {
            io.setStatus(BlockStatus.IO_ERROR);
        } else if (geometry.readOnly() && operation.modifies()) {
            io.setStatus(BlockStatus.READ_ONLY);
        } else if (!geometry.contains(io.block(), io.count())) {
            io.setStatus(BlockStatus.OUT_OF_RANGE);
        } else {
            if (operation == BlockOperation.READ || operation == BlockOperation.WRITE) {
                Objects.checkFromIndexSize(
                        io.memoryOffset(), lengthOf(io), io.memory().byteSize());
            }
            boolean nothingToDo = operation == BlockOperation.FLUSH ? geometry.readOnly() : io.count() == 0;
            if (!nothingToDo) {
                return false;
            }
            succeed(io);
        }
        return true;
    }

    /** Completes an operation if that needs no worker. Runs on a channel's thread. */
    boolean tryAtOnce(BlockIo io) {
        boolean done = !closed && (io.operation().modifies() ? tryChangeAtOnce(io) : tryReadAtOnce(io));
        if (done) {
            succeed(io);
        }
        return done;
    }

    private boolean tryReadAtOnce(BlockIo io) {
        long mark = recentChanges.mark();
        return store.tryAtOnce(io, positionOf(io), lengthOf(io)) && !isTorn(io, mark);
    }

    private boolean tryChangeAtOnce(BlockIo io) {
        if (!store.changesAtOnce() || !recentChanges.tryEnter()) {
            return false;
        }
        try {
            recentChanges.announce(io);
            return store.tryAtOnce(io, positionOf(io), lengthOf(io));
        } finally {
            recentChanges.leave();
        }
    }

    private boolean isTorn(BlockIo io, long mark) {
        return io.operation() == BlockOperation.READ && recentChanges.haveMet(io, mark);
    }

    /** Empties a burst of reads into those that are complete and those that need a worker. Runs on a channel's thread. */
    void tryAtOnce(Burst burst, BlockIoQueue completed, BlockIoQueue left) {
        long mark = recentChanges.mark();
        if (!closed) {
            store.tryReads(burst);
        }
        for (int i = 0; i < burst.size(); i++) {
            BlockIo io = burst.io(i);
            boolean done = burst.isDone(i) && !isTorn(io, mark);
            if (done) {
                succeed(io);
            }
            (done ? completed : left).add(io);
        }
        burst.clear();
    }

    private long positionOf(BlockIo io) {
        return io.block() * geometry.blockBytes();
    }

    private long lengthOf(BlockIo io) {
        return io.count() * geometry.blockBytes();
    }

    private void succeed(BlockIo io) {
        if (io.operation() == BlockOperation.LEASE) {
            pageUsers.incrementAndGet();
            io.beginLease(requireNonNull(store.pages()), positionOf(io), recentChanges.mark());
        }
        io.setStatus(BlockStatus.OK);
    }

    boolean release(BlockIo lease) {
        long mark = lease.endLease();
        boolean intact = !recentChanges.haveMet(lease, mark) && store.stillHolds(positionOf(lease), lengthOf(lease));
        if (pageUsers.decrementAndGet() == 0) {
            pool.execute(_ -> {
                store.freePages();
                return false;
            });
        }
        return intact;
    }

    private void performReads(Batch batch) {
        for (BlockIo io = batch.waiting.poll(); io != null; io = batch.waiting.poll()) {
            long mark = recentChanges.mark();
            perform(io);
            (io.status() == BlockStatus.OK && isTorn(io, mark) ? batch.torn : batch.completed).add(io);
        }
        handOver(batch.torn, changes, batch.completed);
        BlockMailbox.deliver(batch.completed);
    }

    private void performAlone(BlockIo io) {
        recentChanges.enter();
        try {
            if (io.operation().modifies()) {
                recentChanges.announce(io);
            }
            perform(io);
        } finally {
            recentChanges.leave();
        }
    }

    private void performChanges(Batch batch) {
        try {
            store.requireIntact();
        } catch (StoreException e) {
            health.report(e);
            completeAll(batch.waiting, batch.completed, e.status());
        } catch (RuntimeException | OutOfMemoryError e) {
            health.report(e.toString());
            completeAll(batch.waiting, batch.completed, BlockStatus.IO_ERROR);
        }
        for (BlockIo io = batch.waiting.poll(); io != null; io = batch.waiting.poll()) {
            if (io.operation() == BlockOperation.WRITE && !io.fua()) {
                batch.writes.add(io, geometry.blockBytes());
            } else {
                performWrites(batch.writes, batch.completed);
                performAlone(io);
                (io.fua() && io.status() == BlockStatus.OK ? batch.unsynced : batch.completed).add(io);
            }
            if (batch.writes.isFull() || batch.waiting.isEmpty()) {
                performWrites(batch.writes, batch.completed);
            }
        }
        handOver(batch.unsynced, syncs, batch.completed);
        BlockMailbox.deliver(batch.completed);
    }

    private void performWrites(Burst burst, BlockIoQueue completed) {
        recentChanges.enter();
        try {
            for (int i = 0; i < burst.size(); i++) {
                recentChanges.announce(burst.io(i));
            }
            performAnnounced(burst, completed);
        } finally {
            recentChanges.leave();
        }
    }

    private void performAnnounced(Burst burst, BlockIoQueue completed) {
        try {
            if (!health.failed()) {
                store.tryWrites(burst);
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            health.report(e.toString());
            burst.unmarkAll();
        }
        for (int i = 0; i < burst.size(); i++) {
            if (burst.isDone(i)) {
                succeed(burst.io(i));
            } else {
                perform(burst.io(i));
            }
            completed.add(burst.io(i));
        }
        burst.clear();
    }

    private void perform(BlockIo io) {
        io.setStatus(BlockStatus.IO_ERROR);
        if (health.failed()) {
            return;
        }
        try {
            store.perform(io, positionOf(io), lengthOf(io));
            succeed(io);
        } catch (StoreException e) {
            health.report(e);
            io.setStatus(e.status());
        } catch (RuntimeException | OutOfMemoryError e) {
            health.report(e.toString());
        }
    }

    /** The batch was taken before this sync began, so the sync covers all of it. Later arrivals share the next. */
    private void performSync(Batch batch) {
        BlockStatus status = BlockStatus.OK;
        try {
            sync();
        } catch (StoreException e) {
            status = BlockStatus.IO_ERROR;
        } catch (RuntimeException | OutOfMemoryError e) {
            health.report(e.toString());
            status = BlockStatus.IO_ERROR;
        }
        completeAll(batch.waiting, batch.completed, status);
        BlockMailbox.deliver(batch.completed);
    }

    private void sync() throws StoreException {
        // Linux tells only one of two concurrent syncs about a failure.
        synchronized (syncLock) {
            health.requireWorking();
            try {
                store.sync();
            } catch (StoreException e) {
                // Linux marks the unwritten pages clean, so another sync would succeed without storing them.
                health.failForGood(e);
                throw e;
            }
        }
        try {
            store.requireIntact();
        } catch (StoreException e) {
            health.report(e);
            throw e;
        }
    }

    /** Moves operations to a lane or, if the device has closed, to {@code refused}. */
    static void handOver(BlockIoQueue operations, Lane lane, BlockIoQueue refused) {
        if (!operations.isEmpty() && !lane.offer(operations)) {
            completeAll(operations, refused, BlockStatus.IO_ERROR);
        }
    }

    private static void completeAll(BlockIoQueue operations, BlockIoQueue completed, BlockStatus status) {
        for (BlockIo io = operations.poll(); io != null; io = operations.poll()) {
            io.setStatus(status);
            completed.add(io);
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        channels.forEach(StoreChannel::awaitOutsideStore);
        // Syncs come last, since changes feed it.
        List.of(reads, changes, syncs).forEach(Lane::drain);
        try {
            if (!geometry.readOnly()) {
                sync();
            }
        } catch (StoreException e) {
            throw new IOException(name + ": " + e.getMessage(), e);
        } finally {
            store.close();
            if (pageUsers.decrementAndGet() == 0) {
                store.freePages();
            }
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
