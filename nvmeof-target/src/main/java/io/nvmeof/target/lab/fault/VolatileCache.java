package io.nvmeof.target.lab.fault;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockOperation;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.volume.Sequence;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands for a disk's write cache, on the control loop. Writes do reach the image, but what their blocks held before is
 * kept until a flush, and can be put back. Changes run one at a time, so that what is kept is exact.
 */
final class VolatileCache {
    /** Past this, a namespace's blocks become durable by themselves, as when a real cache is full. */
    static final long CAPACITY_BYTES = 64 << 20;

    /** A larger Write Zeroes or deallocation is durable at once. */
    private static final int LARGEST_CHANGE_BYTES = Limits.MAX_TRANSFER_BYTES;

    private final Loop loop;
    private final Sequence sequence;

    /** The durable content of each block that has an unflushed change. */
    private final Map<Namespace, NavigableMap<Long, byte[]>> durable = new HashMap<>();

    private MemorySegment scratch = Arena.ofAuto().allocate(LARGEST_CHANGE_BYTES);
    private long usedBytes;
    private boolean cleared;

    VolatileCache(Loop loop) {
        this.loop = loop;
        sequence = new Sequence(loop);
    }

    /** Carries out a change or a flush, from any thread, and then runs the action. */
    void perform(Namespace namespace, BlockIo io, Runnable action) {
        loop.execute(() -> {
            var _ = sequence.run(() -> keepOldContent(namespace, io)
                            .thenCompose(_ -> namespace.perform(io))
                            .thenAccept(_ -> noteOutcome(namespace, io)))
                    .whenComplete((_, _) -> action.run());
        });
    }

    /** Gives up its memory for good, from any thread. Changes that are still on their way are durable at once. */
    void clear() {
        loop.execute(() -> {
            var _ = sequence.run(() -> {
                cleared = true;
                durable.clear();
                usedBytes = 0;
                scratch = MemorySegment.NULL;
                return CompletableFuture.allOf();
            });
        });
    }

    /** Everything in the namespace is durable now. */
    void forget(Namespace namespace) {
        forget(namespace, blocksOf(namespace));
        durable.remove(namespace);
    }

    /**
     * Undoes the unflushed changes, except in the blocks that are spared. No command may be running.
     *
     * @return how many blocks it has put back; or an {@link IOException}, at the first write that fails
     */
    CompletableFuture<Integer> discard(Namespace namespace, BooleanSupplier spares) {
        NavigableMap<Long, byte[]> lost = new TreeMap<>(blocksOf(namespace));
        lost.keySet().removeIf(_ -> spares.getAsBoolean());
        int count = lost.size();
        forget(namespace);
        return sequence.run(() -> {
                    CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
                    putBack(namespace, lost, done);
                    return done;
                })
                .thenApply(_ -> count);
    }

    private CompletableFuture<Void> keepOldContent(Namespace namespace, BlockIo change) {
        if (cleared || !isUndoable(namespace, change)) {
            return CompletableFuture.allOf();
        }
        BlockIo read = new BlockIo().read(change.block(), change.count(), scratch, 0);
        return namespace.perform(read).thenAccept(status -> {
            if (status == BlockStatus.OK) {
                keep(namespace, read);
            }
        });
    }

    private void keep(Namespace namespace, BlockIo read) {
        int blockBytes = namespace.geometry().blockBytes();
        while (usedBytes + read.count() * blockBytes > CAPACITY_BYTES) {
            forget(Collections.max(
                    durable.keySet(),
                    Comparator.comparingInt(each -> blocksOf(each).size())));
        }
        NavigableMap<Long, byte[]> blocks = blocksOf(namespace);
        for (long index = 0; index < read.count(); index++) {
            if (!blocks.containsKey(read.block() + index)) {
                byte[] content = scratch.asSlice(index * blockBytes, blockBytes).toArray(ValueLayout.JAVA_BYTE);
                blocks.put(read.block() + index, content);
                usedBytes += blockBytes;
            }
        }
    }

    private void noteOutcome(Namespace namespace, BlockIo io) {
        if (cleared || io.status() != BlockStatus.OK) {
            return;
        }
        if (io.operation() == BlockOperation.FLUSH) {
            forget(namespace);
        } else if (!isUndoable(namespace, io)) {
            forget(namespace, blocksOf(namespace).subMap(io.block(), io.block() + io.count()));
        }
    }

    /** Writes one run of neighbouring blocks in each turn. */
    private void putBack(Namespace namespace, NavigableMap<Long, byte[]> lost, CompletableFuture<@Nullable Void> done) {
        if (lost.isEmpty()) {
            done.complete(null);
            return;
        }
        int blockBytes = namespace.geometry().blockBytes();
        long first = lost.firstKey();
        long count = 0;
        while (count * blockBytes < scratch.byteSize() && lost.containsKey(first + count)) {
            byte[] content = requireNonNull(lost.remove(first + count));
            MemorySegment.copy(content, 0, scratch, ValueLayout.JAVA_BYTE, count * blockBytes, blockBytes);
            count++;
        }
        BlockIo write = new BlockIo().write(first, count, scratch, 0, false);
        Consumer<BlockStatus> next = status -> {
            if (status == BlockStatus.OK) {
                putBack(namespace, lost, done);
            } else {
                done.completeExceptionally(new IOException("cannot undo the unflushed writes to " + nameOf(namespace)
                        + " from block " + first + " on: " + Spelling.of(status)));
            }
        };
        var _ = namespace.perform(write).thenAcceptAsync(next, loop);
    }

    private void forget(Namespace namespace, Map<Long, byte[]> blocks) {
        usedBytes -= (long) blocks.size() * namespace.geometry().blockBytes();
        blocks.clear();
    }

    private NavigableMap<Long, byte[]> blocksOf(Namespace namespace) {
        return durable.computeIfAbsent(namespace, _ -> new TreeMap<>());
    }

    static String nameOf(Namespace namespace) {
        return "namespace " + namespace.id() + " of " + namespace.subsystemNqn();
    }

    private static boolean isUndoable(Namespace namespace, BlockIo io) {
        return io.operation().modifies()
                && !io.fua()
                && io.count() * namespace.geometry().blockBytes() <= LARGEST_CHANGE_BYTES;
    }
}
