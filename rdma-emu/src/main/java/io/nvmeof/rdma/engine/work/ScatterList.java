package io.nvmeof.rdma.engine.work;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.LentRegion;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A work request's scatter or gather list, seen as one run of bytes. */
public final class ScatterList {
    /** One buffer. Those after the last in use are left from earlier work. */
    private static final class Piece {
        MemorySegment memory = MemorySegment.NULL;
        long offset;
        int length;

        @Nullable
        Piece next;

        Piece next() {
            if (next == null) {
                next = new Piece();
            }
            return next;
        }
    }

    private final Piece first = new Piece();
    private boolean unstable;
    private @Nullable LentRegion lent;

    void copyFrom(WorkRequest request, Domain domain) {
        boolean filled = request.operation() == Operation.RECEIVE || request.operation() == Operation.READ;
        unstable = false;
        lent = request.lentRegion();
        Piece piece = first;
        for (int i = 0; i < request.bufferCount(); i++) {
            Region region = domain.own(request.bufferRegion(i));
            if (filled && region.memory().isReadOnly()) {
                throw new IllegalArgumentException("read-only memory cannot take incoming data");
            }
            piece = i == 0 ? first : piece.next();
            piece.memory = region.memory();
            piece.offset = region.start() + request.bufferOffset(i);
            piece.length = request.bufferLength(i);
            unstable |= region.isUnstable();
        }
    }

    /** Copies a frame's payload to this position, which the caller has checked. */
    public void scatter(int position, Frame frame) {
        int length = frame.payloadLength();
        if (length > 0 && position + length <= first.length) {
            MemorySegment.copy(frame.payload(), frame.payloadOffset(), first.memory, first.offset + position, length);
        } else {
            copy(position, frame.payload(), frame.payloadOffset(), length, true);
        }
    }

    /** Makes this range the frame's payload: by reference, unless it spans buffers and must be joined in scratch. */
    public void gather(int position, int length, boolean isRepeat, Frame frame, MemorySegment scratch) {
        if (length == 0) {
            frame.clearPayload();
            return;
        }
        if (lent != null) {
            frame.setLentPayload(lent, position, length, isRepeat);
            return;
        }
        Piece piece = first;
        int skip = position;
        while (skip >= piece.length) {
            skip -= piece.length;
            piece = requireNonNull(piece.next);
        }
        boolean spans = length > piece.length - skip;
        if (spans) {
            copy(position, scratch, 0, length, false);
            frame.setPayload(scratch, 0, length);
        } else {
            frame.setPayload(piece.memory, piece.offset + skip, length);
        }
        if (spans || unstable) {
            frame.markPayloadUnstable();
        }
    }

    void forgetLender() {
        lent = null;
    }

    private void copy(int position, MemorySegment other, long otherOffset, int length, boolean inward) {
        int skip = position;
        int done = 0;
        for (Piece piece = first; done < length; piece = piece.next()) {
            int bytes = Math.min(piece.length - skip, length - done);
            if (bytes <= 0) {
                skip -= piece.length;
                continue;
            }
            if (inward) {
                MemorySegment.copy(other, otherOffset + done, piece.memory, piece.offset + skip, bytes);
            } else {
                MemorySegment.copy(piece.memory, piece.offset + skip, other, otherOffset + done, bytes);
            }
            done += bytes;
            skip = 0;
        }
    }
}
