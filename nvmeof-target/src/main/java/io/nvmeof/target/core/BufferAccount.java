package io.nvmeof.target.core;

import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A share of a reactor's buffers, so that a host that stalls cannot take them all. Each address has one for its admin
 * and unconnected queues, and each controller one for its I/O. An account's requests wait in order.
 */
final class BufferAccount {
    private static final int ADMIN_SHARE_BYTES = 4 * Limits.MAX_TRANSFER_BYTES;
    private static final int IO_SHARE_BYTES = 16 * Limits.MAX_TRANSFER_BYTES;
    private static final int IO_BYTES_PER_ADDRESS = 3 * IO_SHARE_BYTES;

    private final ArrayDeque<Request> waiting = new ArrayDeque<>(0);
    private final Buffers buffers;
    private final boolean admin;

    /** The admin account of the same address, which also adds up that address's I/O. */
    private final BufferAccount ofAddress;

    /** Where its buffers count. All I/O accounts of an address have the same one. */
    private final ChunkShare chunks;

    private final ChunkShare ioChunksOfAddress;

    private int usedBytes;
    private int ioBytesOfAddress;
    private int queueCount;

    /** Makes an I/O account under an address's admin account or, given null, an admin account. */
    BufferAccount(Buffers buffers, @Nullable BufferAccount ofAddress) {
        this.buffers = buffers;
        admin = ofAddress == null;
        this.ofAddress = ofAddress == null ? this : ofAddress;
        ioChunksOfAddress = ofAddress == null ? ChunkShare.forIo() : ofAddress.ioChunksOfAddress;
        chunks = admin ? ChunkShare.forAdmin() : ioChunksOfAddress;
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
        charge(-BufferPool.sizeFor(bytes));
        buffers.give(offset, chunks);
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

    private boolean hasRoomFor(int bytes) {
        if (admin) {
            return usedBytes + bytes <= ADMIN_SHARE_BYTES;
        }
        return usedBytes + bytes <= IO_SHARE_BYTES && ofAddress.ioBytesOfAddress + bytes <= IO_BYTES_PER_ADDRESS;
    }

    private void charge(int bytes) {
        usedBytes += bytes;
        if (!admin) {
            ofAddress.ioBytesOfAddress += bytes;
        }
    }

    private boolean grant(Request request) {
        int bytes = BufferPool.sizeFor(request.bufferBytes());
        if (!hasRoomFor(bytes)) {
            return false;
        }
        int offset = buffers.pool().take(bytes, chunks);
        if (offset == BufferPool.NONE) {
            return false;
        }
        charge(bytes);
        request.useBuffer(this, buffers.pool().memory(), offset);
        return true;
    }
}
