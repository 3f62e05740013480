package io.nvmeof.rdma.link;

import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import org.jspecify.annotations.Nullable;

/**
 * Carries frames for one device, and owns the framing around them: addresses, padding and the ICRC. A link may lose,
 * repeat and reorder frames. Everything but {@link #address}, {@link #counters} and {@link #windowBytes} belongs to the
 * device's loop.
 */
public interface Link extends AutoCloseable {
    /** The {@link #windowBytes} of a link that needs no window. */
    int NO_WINDOW = Integer.MAX_VALUE;

    /** The link's own address. If it is a wildcard, each frame tells which address it reached. */
    Gid address();

    /** The counters that this link and its device share. */
    Counters counters();

    /** The largest path MTU that the route to a peer carries, as far as this end knows. */
    PathMtu pathMtu(Gid remote);

    /** How much unacknowledged payload a peer's buffers can be expected to hold. */
    default int windowBytes() {
        return NO_WINDOW;
    }

    /** Whether each payload is copied straight into the peer's memory, and only once unless a fault intervenes. */
    default boolean isDirect() {
        return false;
    }

    /** Whether a run of equally long packets to one address costs much less than as many single ones. */
    default boolean batchesRuns() {
        return false;
    }

    /** How many times slower than the clock the network behind it runs. */
    default int slowdown() {
        return 1;
    }

    /** Whether a frame's {@link Annex} arrives with it. Only a simulated link can say so. */
    default boolean carriesAnnexes() {
        return false;
    }

    /** Which part of its address's traffic this link receives. */
    default Shard shard() {
        return Shard.WHOLE;
    }

    /** Starts delivery. Frames arrive during {@link #poll}, or at another time, and then the link wakes the loop. */
    void start(FrameHandler handler);

    /** Delivers a bounded number of waiting frames, and returns how many. */
    default int poll(long nowNs) {
        return 0;
    }

    /**
     * A frame to fill and {@link #send}, or null while this traffic class cannot be sent; the link wakes the loop when
     * it can again. A claim that is not followed by a send costs nothing.
     */
    @Nullable
    Frame claim(int trafficClass);

    /** Whether every {@link #claim} would fail for now. If it says so, it wakes the loop when that ends. */
    default boolean isBusy() {
        return false;
    }

    /** Takes the frame last claimed. Its payload may be read until {@link #flush} returns, and not later. */
    void send(Frame frame, long nowNs);

    /** Ends a batch of sends. A link that copies or delivers each frame as it is sent has nothing to do. */
    default void flush(long nowNs) {}

    @Override
    void close();
}
