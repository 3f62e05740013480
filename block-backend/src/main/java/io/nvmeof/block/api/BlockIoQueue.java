package io.nvmeof.block.api;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * For devices: an unbounded first-in, first-out queue that is linked through its operations, so it never allocates. An
 * operation is in at most one queue. Not thread-safe.
 */
public final class BlockIoQueue {
    private @Nullable BlockIo head;
    private @Nullable BlockIo tail;

    public boolean isEmpty() {
        return head == null;
    }

    public void add(BlockIo io) {
        append(io, io);
    }

    /** Moves everything from {@code other} to the end of this queue, in constant time. */
    public void takeAll(BlockIoQueue other) {
        if (other.head != null) {
            append(other.head, requireNonNull(other.tail));
            other.head = null;
            other.tail = null;
        }
    }

    public @Nullable BlockIo poll() {
        BlockIo first = head;
        if (first != null) {
            head = first.next;
            first.next = null;
            if (head == null) {
                tail = null;
            }
        }
        return first;
    }

    void append(BlockIo first, BlockIo last) {
        if (tail == null) {
            head = first;
        } else {
            tail.next = first;
        }
        tail = last;
    }
}
