package io.nvmeof.rdma.link.base;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.Shard;

/** What every link has: the facts that never change, and the handler of its frames. */
public abstract class BaseLink implements Link {
    protected static final FrameHandler NOBODY = (_, _) -> {};

    protected final Counters counters;
    protected FrameHandler handler = NOBODY;
    private final Gid address;
    private final int windowBytes;
    private final Shard shard;

    protected BaseLink(Gid address, int windowBytes, Shard shard) {
        this(address, windowBytes, shard, new Counters());
    }

    /** For a link that stands in front of another. */
    protected BaseLink(Link inner) {
        this(inner.address(), inner.windowBytes(), inner.shard(), inner.counters());
    }

    private BaseLink(Gid address, int windowBytes, Shard shard, Counters counters) {
        this.address = address;
        this.windowBytes = windowBytes;
        this.shard = shard;
        this.counters = counters;
    }

    @Override
    public final Gid address() {
        return address;
    }

    @Override
    public final Counters counters() {
        return counters;
    }

    @Override
    public final int windowBytes() {
        return windowBytes;
    }

    @Override
    public final Shard shard() {
        return shard;
    }

    @Override
    public void start(FrameHandler newHandler) {
        handler = newHandler;
    }

    protected final boolean isStarted() {
        return !handler.equals(NOBODY);
    }
}
