package io.nvmeof.target.core;

import java.util.ArrayDeque;
import java.util.List;

/** One host's share of a reactor's buffers, so that a host that stalls cannot take them all. Its requests wait in order. */
final class BufferAccount {
    private static final int ADMIN_SHARE_BYTES = Limits.MAX_TRANSFER_BYTES;
    private static final int IO_SHARE_BYTES = 16 * Limits.MAX_TRANSFER_BYTES;

    private final ArrayDeque<Request> waiting = new ArrayDeque<>(0);
    private final Buffers buffers;
    private final boolean admin;
    private int usedBytes;
    private int queueCount;

    BufferAccount(Buffers buffers, boolean admin) {
        this.buffers = buffers;
        this.admin = admin;
    }

    void addQueue() {
        queueCount++;
    }

    /** Returns true if that was the last. */
    boolean removeQueue() {
        return --queueCount == 0;
    }

    /** Gives the request its buffer, or returns false and resumes the request once it has. */
    boolean grantOrPark(Request request) {
        if (waiting.isEmpty() && (admin || !buffers.hasWaiters()) && grant(request)) {
            return true;
        }
        waiting.add(request);
        buffers.retryLater(this);
        return false;
    }

    void release(int offset, int bytes) {
        usedBytes -= BufferPool.sizeFor(bytes);
        buffers.give(offset);
    }

    /** Lets go of the parked requests of a queue that has closed. */
    void cancel(CommandQueue queue) {
        List<Request> cancelled =
                waiting.stream().filter(request -> request.queue() == queue).toList();
        waiting.removeAll(cancelled);
        cancelled.forEach(Request::release);
    }

    boolean hasWaiters() {
        return !waiting.isEmpty();
    }

    /** Resumes the oldest parked request, if it can have its buffer now. */
    boolean resumeOne() {
        Request request = waiting.peek();
        if (request == null || !grant(request)) {
            return false;
        }
        waiting.remove();
        request.fetchOrExecute();
        return true;
    }

    private boolean grant(Request request) {
        int bytes = BufferPool.sizeFor(request.bufferBytes());
        if (usedBytes + bytes > (admin ? ADMIN_SHARE_BYTES : IO_SHARE_BYTES)) {
            return false;
        }
        int offset = buffers.pool().take(bytes, admin);
        if (offset == BufferPool.NONE) {
            return false;
        }
        usedBytes += bytes;
        request.useBuffer(this, buffers.pool().memory(), offset);
        return true;
    }
}
