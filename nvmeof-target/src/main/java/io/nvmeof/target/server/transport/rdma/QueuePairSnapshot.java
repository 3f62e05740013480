package io.nvmeof.target.server.transport.rdma;

import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.target.server.queue.TransportQueue;
import java.util.Optional;

/** The queue pair under an NVMe queue, as it was at one moment. */
public record QueuePairSnapshot(int number, QueuePair.State state, int pathMtuBytes) {
    /** Call it on the queue's reactor. Empty unless the queue runs over RDMA. */
    public static Optional<QueuePairSnapshot> of(TransportQueue transport) {
        return transport instanceof RdmaQueue queue ? queue.snapshot() : Optional.empty();
    }
}
