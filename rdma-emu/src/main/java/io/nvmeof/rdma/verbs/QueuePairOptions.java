package io.nvmeof.rdma.verbs;

import org.jspecify.annotations.Nullable;

/**
 * The shape of a queue pair.
 *
 * @param sendCapacity how many work requests may be incomplete on the send queue
 * @param receiveCapacity the same for its own receive queue
 * @param sharedReceiveQueue where it takes receives from instead, if anywhere
 */
public record QueuePairOptions(
        CompletionQueue sendCompletions,
        CompletionQueue receiveCompletions,
        int sendCapacity,
        int receiveCapacity,
        @Nullable ReceiveQueue sharedReceiveQueue) {

    public QueuePairOptions {
        if (sendCapacity < 0 || receiveCapacity < 0) {
            throw new IllegalArgumentException("a queue's capacity cannot be negative");
        }
    }

    /** A queue pair with one completion queue and its own receive queue. */
    public static QueuePairOptions of(CompletionQueue completions, int sendCapacity, int receiveCapacity) {
        return new QueuePairOptions(completions, completions, sendCapacity, receiveCapacity, null);
    }
}
