package io.nvmeof.target.server.subsystem;

import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.LogPage.ErrorEntry;
import io.nvmeof.target.spec.Sqe;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A controller's latest failed commands. Any thread may use it; the lock is taken only when a command fails. */
public final class ErrorLog {
    public static final int ENTRIES = 64;

    private final UnsafeBuffer ring = new UnsafeBuffer(new byte[ENTRIES * ErrorEntry.BYTES]);
    private long count;

    /** Call it on the request's reactor. */
    public synchronized void record(Request request) {
        Sqe sqe = request.sqe();
        boolean hasBlocks = request.queue().id() != 0 && !sqe.isFabrics();
        int start = offsetOf(++count);
        ring.putLong(start + ErrorEntry.ERROR_COUNT, count);
        ring.putShort(start + ErrorEntry.SQ_ID, (short) request.queue().id());
        ring.putShort(start + ErrorEntry.COMMAND_ID, (short) sqe.commandId());
        ring.putShort(start + ErrorEntry.STATUS_AND_PHASE, (short) (request.status() << 1));
        ring.putShort(start + ErrorEntry.PARAMETER_LOCATION, (short) request.faultyField());
        ring.putLong(start + ErrorEntry.LBA, hasBlocks ? Commands.ReadWrite.startLba(sqe) : 0);
        ring.putInt(start + ErrorEntry.NSID, sqe.isFabrics() ? 0 : sqe.nsid());
    }

    public synchronized long count() {
        return count;
    }

    /** The log page, newest entry first. */
    public synchronized DirectBuffer page() {
        UnsafeBuffer page = new UnsafeBuffer(new byte[ring.capacity()]);
        for (int age = 0; age < Math.min(count, ENTRIES); age++) {
            page.putBytes(age * ErrorEntry.BYTES, ring, offsetOf(count - age), ErrorEntry.BYTES);
        }
        return page;
    }

    private static int offsetOf(long errorNumber) {
        return (int) (errorNumber % ENTRIES) * ErrorEntry.BYTES;
    }
}
