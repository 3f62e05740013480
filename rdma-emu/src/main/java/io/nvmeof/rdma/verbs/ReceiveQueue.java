package io.nvmeof.rdma.verbs;

/** Buffers that wait for a peer's SENDs, and are used in the order posted. */
public interface ReceiveQueue {
    /** Copies the request, which must be a {@link WorkRequest#receive}. Returns false if the queue is full. */
    boolean postReceive(WorkRequest request);
}
