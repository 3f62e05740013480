package io.nvmeof.rdma.congestion;

import java.time.Duration;

/** A congestion control algorithm with its settings. One may serve many devices. */
public interface CongestionControl {
    /** What a sender learns of congestion from. All but CNPs need a simulated link. */
    enum Signal {
        /** CNPs, with which the receiver answers ECN marks. */
        NOTIFICATIONS,
        /** An echo of each packet. */
        ROUND_TRIPS,
        /** An echo of each packet, with the state of the switches' ports on its way. */
        TELEMETRY
    }

    default Signal signal() {
        return Signal.NOTIFICATIONS;
    }

    /** The least time between two congestion notification packets (CNPs) from one queue pair. */
    Duration notificationSpacing();

    /**
     * Starts to limit a queue pair that has had a CNP while it had no limit. That CNP is then passed to the result.
     * If the signal is an echo, each queue pair is limited from the moment that it connects.
     *
     * @param sendingBitsPerSecond what the queue pair has lately put on the wire
     */
    RateLimit newLimit(double sendingBitsPerSecond, long nowNs);
}
