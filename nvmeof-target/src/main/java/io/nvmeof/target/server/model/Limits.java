package io.nvmeof.target.server.model;

import org.jspecify.annotations.Nullable;

/**
 * What hosts may ask of a target. One address gets at most half of the queues and of the capsule memory.
 *
 * @param queueEntries the deepest queue
 * @param ioQueuesPerController the most I/O queues of one controller
 * @param queues the most queues of all hosts together, connected or not yet
 * @param capsuleMemoryBytes the most memory that all those queues may reserve for incoming commands, or null to follow
 *     the machine
 * @param inCapsuleBytes the most data that a host may send along with an I/O command
 * @param bufferMemoryBytes the memory for commands' data, of all reactors together, or null to follow the machine
 */
public record Limits(
        int queueEntries,
        int ioQueuesPerController,
        int queues,
        @Nullable Long capsuleMemoryBytes,
        int inCapsuleBytes,
        @Nullable Long bufferMemoryBytes) {

    /** The most data in one command. */
    public static final int MAX_TRANSFER_BYTES = 1 << 20;

    public static final Limits DEFAULT = new Limits(256, 1024, 4096, null, 4096, null);

    private static final int MAX_USUAL_REACTORS = 4;
    private static final long USUAL_CAPSULE_MEMORY_BYTES = 2L << 30;
    private static final long USUAL_BUFFER_BYTES_PER_REACTOR = 128 << 20;
    private static final long MIN_BUFFER_BYTES_PER_REACTOR = 16 << 20;
    private static final long MAX_BUFFER_BYTES_PER_REACTOR = 1 << 30;

    public Limits withBufferMemoryBytes(long bytes) {
        return new Limits(queueEntries, ioQueuesPerController, queues, capsuleMemoryBytes, inCapsuleBytes, bytes);
    }

    /** Throws, with a message for the user, unless so many reactors can share the buffer memory. */
    public Limits checkedFor(@Nullable Integer chosenReactors) {
        int reactors = reactors(chosenReactors);
        long minBytes = reactors * MIN_BUFFER_BYTES_PER_REACTOR;
        long maxBytes = reactors * MAX_BUFFER_BYTES_PER_REACTOR;
        if (bufferMemoryBytes != null && (bufferMemoryBytes < minBytes || bufferMemoryBytes > maxBytes)) {
            throw new IllegalArgumentException("with %d %s, buffer-memory goes from %dM to %dG"
                    .formatted(reactors, reactors == 1 ? "reactor" : "reactors", minBytes >> 20, maxBytes >> 30));
        }
        return this;
    }

    /** How many reactors there are, if so many were chosen. */
    public int reactors(@Nullable Integer chosen) {
        return chosen != null
                ? chosen
                : usualReactors(Runtime.getRuntime().availableProcessors(), Machine.MEMORY_BYTES);
    }

    /** Reactors spin, so half of the CPUs are left to workers and hosts. None is added at the cost of another's buffers. */
    public int usualReactors(int cpus, long machineBytes) {
        long bufferBytes = bufferMemoryBytes != null ? bufferMemoryBytes : machineBytes / 4;
        return Math.clamp(Math.min(cpus / 2, bufferBytes / USUAL_BUFFER_BYTES_PER_REACTOR), 1, MAX_USUAL_REACTORS);
    }

    /** The same limits, with the buffer memory of one among so many reactors. */
    public Limits forOneOf(int reactors) {
        return withBufferMemoryBytes(bufferBytesPerReactor(reactors, Machine.MEMORY_BYTES));
    }

    public long bufferBytesPerReactor(int reactors, long machineBytes) {
        if (bufferMemoryBytes != null) {
            return bufferMemoryBytes / reactors;
        }
        return Math.clamp(machineBytes / 4 / reactors, MIN_BUFFER_BYTES_PER_REACTOR, USUAL_BUFFER_BYTES_PER_REACTOR);
    }

    public long capsuleBytes(long machineBytes) {
        return capsuleMemoryBytes != null ? capsuleMemoryBytes : Math.min(USUAL_CAPSULE_MEMORY_BYTES, machineBytes / 2);
    }
}
