package io.nvmeof.block.api;

/**
 * One thread's way into a device. Only that thread may call it. No method blocks or allocates. Changes take effect in
 * the order in which they were handed over, on whatever channel. Other operations that are in flight together may take
 * effect in any order, and all may complete in any. A read gives each block whole, as it was before or after a change.
 */
public interface BlockChannel {
    /**
     * Starts an operation. It is never refused.
     *
     * @return true if it has completed, with its status in {@code io}. Otherwise {@code io} and its memory belong to the
     *     device until they come back through {@link #poll}, and the caller owes a {@link #flushSubmissions}.
     */
    boolean submit(BlockIo io);

    /**
     * Hands over what {@link #submit} deferred. Call it once a turn if a submit returned false; a poll may then find
     * some done.
     */
    void flushSubmissions();

    /**
     * Passes completed operations to the handler, which may submit more. It then throws any Error that the
     * device has met on a thread of its own.
     *
     * @return how many. If that is {@code limit}, poll again: what is left brings no further wakeup.
     */
    int poll(BlockHandler handler, int limit);

    /** Whether any {@link Lease} is out, for which it has to be polled although nothing is in flight. */
    default boolean hasLeases() {
        return false;
    }
}
