package io.nvmeof.rdma.congestion;

import java.time.Duration;

/** A congestion control algorithm with its settings. One may serve many devices. */
public interface CongestionControl {
    /** The least time between two congestion notification packets (CNPs) from one queue pair. */
    Duration notificationSpacing();

    /**
     * Starts to limit a queue pair that has had a CNP while it had no limit. That CNP is then passed to the result.
     *
     * @param sendingBitsPerSecond what the queue pair has lately put on the wire
     */
    RateLimit newLimit(double sendingBitsPerSecond, long nowNs);
}
