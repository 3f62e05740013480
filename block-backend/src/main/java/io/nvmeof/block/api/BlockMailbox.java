package io.nvmeof.block.api;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** For devices: carries completions from any thread to a channel's thread, without locks or allocation. */
public final class BlockMailbox {
    private final Runnable wakeup;
    /** Delivered operations, newest first. */
    private final AtomicReference<@Nullable BlockIo> newest = new AtomicReference<>();

    private final BlockIoQueue collected = new BlockIoQueue();

    public BlockMailbox(Runnable wakeup) {
        this.wakeup = wakeup;
    }

    /** Marks an operation as in flight, to come back here. Channel's thread only. */
    public void expect(BlockIo io) {
        io.mailbox = this;
    }

    /**
     * Empties {@code completed}, sending each operation to the mailbox that expects it. Neighbours that share a mailbox
     * arrive together, with at most one wakeup. Any thread.
     */
    public static void deliver(BlockIoQueue completed) {
        BlockIo io = completed.poll();
        while (io != null) {
            BlockMailbox mailbox = requireNonNull(io.mailbox, "no mailbox expects the operation");
            BlockIo oldest = io;
            BlockIo latest = io;
            for (io = completed.poll(); io != null && mailbox.equals(io.mailbox); io = completed.poll()) {
                io.next = latest;
                latest = io;
            }
            mailbox.push(latest, oldest);
        }
    }

    private void push(BlockIo latest, BlockIo oldest) {
        BlockIo previous;
        do {
            previous = newest.get();
            oldest.next = previous;
        } while (!newest.compareAndSet(previous, latest));
        if (previous == null) {
            wakeup.run();
        }
    }

    /** Implements {@link BlockChannel#poll}. Channel's thread only. */
    public int poll(BlockHandler handler, int limit) {
        collect();
        int handled = 0;
        while (handled < limit) {
            BlockIo io = collected.poll();
            if (io == null) {
                break;
            }
            io.mailbox = null;
            handled++;
            handler.onComplete(io);
        }
        return handled;
    }

    private void collect() {
        if (newest.get() == null) {
            return;
        }
        BlockIo latest = requireNonNull(newest.getAndSet(null));
        BlockIo reversed = latest;
        BlockIo remaining = latest.next;
        latest.next = null;
        while (remaining != null) {
            BlockIo older = remaining.next;
            remaining.next = reversed;
            reversed = remaining;
            remaining = older;
        }
        collected.append(reversed, latest);
    }
}
