package io.nvmeof.target.fault;

import java.util.concurrent.CompletableFuture;

/** A rule that has been added to a target. Any thread may call it. Closing it removes it. */
public interface Fault extends AutoCloseable {
    int id();

    FaultRule rule();

    /** How often it has acted. */
    long hits();

    /** False before its time, once it has healed, and once its count or duration is used up, even if it holds commands. */
    boolean isActive();

    FaultState state();

    /** How many commands it is keeping from running. */
    int heldCommands();

    /**
     * Lets the commands run that a {@link FaultAction#HOLD} rule has held so far.
     *
     * @throws IllegalStateException if the rule has another action
     */
    void release();

    /**
     * Makes a {@link FaultAction#POWER_LOSS} rule strike now. It returns once the hosts are dropped and the writes
     * undone, so the next read finds the old data. Only a caller that cannot wait, in a loop's callback or in virtual
     * time, needs the future.
     *
     * @throws IllegalStateException if the rule has another action, or has ended
     * @throws java.util.concurrent.CompletionException if an image refuses its old blocks
     */
    CompletableFuture<Void> cutPower();

    /** Ends the rule and forgets it. Commands that it holds go on, unless they are never to complete. */
    void remove();

    @Override
    default void close() {
        remove();
    }
}
