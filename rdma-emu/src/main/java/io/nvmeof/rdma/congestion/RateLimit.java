package io.nvmeof.rdma.congestion;

/** How fast one congested queue pair may send. It has no clock or timers: each call brings the time, on one thread. */
public interface RateLimit {
    /** The rate once the congestion is over. The limit is then thrown away. */
    double LIFTED = Double.POSITIVE_INFINITY;

    /** A CNP has arrived. */
    void onNotification(long nowNs);

    /** The echo of a data packet has arrived, as it does if the {@link CongestionControl#signal} asks for that. */
    default void onEcho(Probe probe, long nowNs) {}

    /** With echoes, the queue pair waits while this many bytes on the wire have had none. */
    default double windowBytes() {
        return Double.POSITIVE_INFINITY;
    }

    /** The queue pair has put this many more bytes on the wire, framing included. */
    void onSent(long bytes, long nowNs);

    /** A positive rate on the wire, or {@link #LIFTED}. */
    double bitsPerSecond(long nowNs);
}
