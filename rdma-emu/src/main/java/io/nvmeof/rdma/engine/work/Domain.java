package io.nvmeof.rdma.engine.work;

import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.FastRegion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import java.lang.foreign.MemorySegment;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A protection domain: makes regions and queue pairs, and decides what a peer's key reaches. */
public final class Domain implements ProtectionDomain {
    private final KeyTable keys;
    private final WorkPool pool;
    private final BiFunction<Domain, QueuePairOptions, QueuePair> newQueuePair;

    public Domain(KeyTable keys, WorkPool pool, BiFunction<Domain, QueuePairOptions, QueuePair> newQueuePair) {
        this.keys = keys;
        this.pool = pool;
        this.newQueuePair = newQueuePair;
    }

    @Override
    public MemoryRegion register(MemorySegment memory, Access access) {
        return register(memory.isMapped() ? Region.Kind.MAPPING : Region.Kind.PLAIN, memory, access);
    }

    @Override
    public MemoryRegion registerMapping(MemorySegment memory, Access access) {
        return register(Region.Kind.MAPPING, memory, access);
    }

    @Override
    public FastRegion allocateFastRegion() {
        return new Region(this, keys, Region.Kind.FAST);
    }

    @Override
    public ReceiveQueue createSharedReceiveQueue(int capacity) {
        return new Receives(this, pool, capacity);
    }

    @Override
    public QueuePair createQueuePair(QueuePairOptions options) {
        return newQueuePair.apply(this, options);
    }

    /** The region that lets a peer do this to this range, or null if there is none. */
    @Nullable
    public Region authorize(int key, long address, int length, Access wanted) {
        Region region = keys.find(key);
        return region != null && region.answersTo(this, key) && region.allows(address, length, wanted) ? region : null;
    }

    /** Invalidates a key at a peer's request, and returns false if the peer may not. */
    public boolean invalidate(int key) {
        Region region = keys.find(key);
        if (region == null || !region.answersTo(this, key) || !region.isFast()) {
            return false;
        }
        region.invalidate();
        return true;
    }

    /** Checks that a work request's region is one of this domain's, and usable. */
    Region own(MemoryRegion candidate) {
        if (candidate instanceof Region region && region.isOpenIn(this)) {
            return region;
        }
        throw new IllegalArgumentException("the region is closed, or belongs to another protection domain");
    }

    private MemoryRegion register(Region.Kind kind, MemorySegment memory, Access access) {
        Region region = new Region(this, keys, kind);
        region.cover(memory, 0, memory.byteSize(), access);
        return region;
    }
}
