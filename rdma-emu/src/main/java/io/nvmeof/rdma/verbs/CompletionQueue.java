package io.nvmeof.rdma.verbs;

/** Where finished work requests wait to be polled. */
public interface CompletionQueue {
    /** Receives one completion, which is valid only during the call. It may post more work. */
    @FunctionalInterface
    interface Handler {
        void onCompletion(Completion completion);
    }

    /** Hands over at most {@code limit} completions, oldest first, and returns how many. */
    int poll(Handler handler, int limit);

    boolean isEmpty();
}
