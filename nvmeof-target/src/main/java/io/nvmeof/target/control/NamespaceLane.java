package io.nvmeof.target.control;

import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.core.BlockLanes;
import io.nvmeof.target.core.Request;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** A namespace as one reactor sees it. Only that reactor uses it and counts; any thread may read the counts. */
@SuppressWarnings("EnumOrdinal") // array indexes that never leave this class
public final class NamespaceLane {
    private final AtomicLongArray counts = new AtomicLongArray(Statistic.values().length);
    private final ArrayDeque<Request> parked = new ArrayDeque<>(0);
    private final Namespace namespace;
    private final Loop loop;
    private final BlockLanes.Lane blocks;
    private int running;
    private boolean paused;
    private @Nullable CompletableFuture<@Nullable Void> drained;

    NamespaceLane(Namespace namespace, Loop loop, BlockLanes.Lane blocks, boolean paused) {
        this.namespace = namespace;
        this.loop = loop;
        this.blocks = blocks;
        this.paused = paused;
    }

    public Namespace namespace() {
        return namespace;
    }

    public Geometry geometry() {
        return namespace.geometry();
    }

    public BlockLanes.Lane blocks() {
        return blocks;
    }

    /**
     * Counts a command in until {@link #leave}. While paused it returns false, and executes the request again later.
     */
    public boolean enterOrPark(Request request) {
        if (paused) {
            parked.add(request);
            return false;
        }
        running++;
        return true;
    }

    public void leave() {
        if (--running == 0 && drained != null) {
            drained.complete(null);
            drained = null;
        }
    }

    public void count(Statistic statistic, long amount) {
        counts.setOpaque(statistic.ordinal(), counts.getPlain(statistic.ordinal()) + amount);
    }

    long get(Statistic statistic) {
        return counts.getOpaque(statistic.ordinal());
    }

    /** From any thread. Completes on the reactor, once no command is running. */
    CompletableFuture<@Nullable Void> pauseLater() {
        CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
        loop.execute(() -> {
            paused = true;
            if (running == 0) {
                done.complete(null);
            } else {
                drained = done;
            }
        });
        return done;
    }

    /** From any thread. */
    void resumeLater() {
        loop.execute(() -> {
            paused = false;
            while (!parked.isEmpty()) {
                parked.remove().execute();
            }
        });
    }
}
