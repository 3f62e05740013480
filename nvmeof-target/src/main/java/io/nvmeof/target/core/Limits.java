package io.nvmeof.target.core;

/**
 * What hosts may ask of a target. One address gets at most half of the queues and of the capsule memory.
 *
 * @param queueEntries the deepest queue
 * @param ioQueuesPerController the most I/O queues of one controller
 * @param queues the most queues of all hosts together, connected or not yet
 * @param capsuleMemoryBytes the most memory that all those queues may reserve for incoming commands
 * @param inCapsuleBytes the most data that a host may send along with an I/O command
 */
public record Limits(
        int queueEntries, int ioQueuesPerController, int queues, long capsuleMemoryBytes, int inCapsuleBytes) {

    /** The most data in one command. */
    public static final int MAX_TRANSFER_BYTES = 1 << 20;

    public static final Limits DEFAULT = new Limits(256, 1024, 4096, 2L << 30, 4096);
}
