package io.nvmeof.target.server.volume;

import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.subsystem.Namespace;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** A namespace as one reactor sees it. Only that reactor uses it and counts; any thread may read the counts. */
@SuppressWarnings("EnumOrdinal") // array indexes that never leave this class
public final class VolumeChannel {
    private final AtomicLongArray counts = new AtomicLongArray(Statistic.values().length);
    private final ArrayDeque<Request> parked = new ArrayDeque<>(0);
    private final Namespace namespace;
    private final Loop loop;
    private final Channels.Lane blocks;
    private int running;
    private boolean paused;
    private @Nullable CompletableFuture<@Nullable Void> drained;

    public VolumeChannel(Namespace namespace, Loop loop, Channels.Lane blocks, boolean paused) {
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

    public Channels.Lane blocks() {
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

    public long get(Statistic statistic) {
        return counts.getOpaque(statistic.ordinal());
    }

    /** From any thread. Completes on the reactor, once no command is running. */
    public CompletableFuture<@Nullable Void> pauseLater() {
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
    public void resumeLater() {
        loop.execute(() -> {
            paused = false;
            while (!parked.isEmpty()) {
                parked.remove().execute();
            }
        });
    }
}
