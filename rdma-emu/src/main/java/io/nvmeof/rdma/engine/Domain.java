package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.FastRegion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.ReceiveQueue;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A protection domain: makes regions and queue pairs, and decides what a peer's key reaches. */
final class Domain implements ProtectionDomain {
    private final Engine engine;

    Domain(Engine engine) {
        this.engine = engine;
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
        return new Region(this, engine.keys(), Region.Kind.FAST);
    }

    @Override
    public ReceiveQueue createSharedReceiveQueue(int capacity) {
        return new Receives(this, engine.workPool(), capacity);
    }

    @Override
    public QueuePair createQueuePair(QueuePairOptions options) {
        return engine.queuePairs().create(number -> new RcQueuePair(engine, this, number, options));
    }

    /** The region that lets a peer do this to this range, or null if there is none. */
    @Nullable
    Region authorize(int key, long address, int length, Access wanted) {
        Region region = engine.keys().find(key);
        return region != null && region.answersTo(this, key) && region.allows(address, length, wanted) ? region : null;
    }

    /** Invalidates a key at a peer's request, and returns false if the peer may not. */
    boolean invalidate(int key) {
        Region region = engine.keys().find(key);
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
        Region region = new Region(this, engine.keys(), kind);
        region.cover(memory, 0, memory.byteSize(), access);
        return region;
    }
}
