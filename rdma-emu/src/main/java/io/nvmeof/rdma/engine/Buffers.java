package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.lang.foreign.MemorySegment;

/** A work request's scatter or gather list, seen as one run of bytes. */
final class Buffers {
    private static final int USUAL_COUNT = 2;

    private MemorySegment[] memories = new MemorySegment[USUAL_COUNT];
    private long[] offsets = new long[USUAL_COUNT];
    private int[] lengths = new int[USUAL_COUNT];
    private boolean unstable;

    void copyFrom(WorkRequest request, Domain domain) {
        int count = request.bufferCount();
        if (count > memories.length) {
            memories = new MemorySegment[WorkRequest.MAX_BUFFERS];
            offsets = new long[WorkRequest.MAX_BUFFERS];
            lengths = new int[WorkRequest.MAX_BUFFERS];
        }
        boolean filled = request.operation() == Operation.RECEIVE || request.operation() == Operation.READ;
        unstable = false;
        for (int i = 0; i < count; i++) {
            Region region = domain.own(request.bufferRegion(i));
            if (filled && region.memory().isReadOnly()) {
                throw new IllegalArgumentException("read-only memory cannot take incoming data");
            }
            memories[i] = region.memory();
            offsets[i] = region.start() + request.bufferOffset(i);
            lengths[i] = request.bufferLength(i);
            unstable |= region.isUnstable();
        }
    }

    /** Copies a frame's payload to this position, which the caller has checked. */
    void scatter(int position, Frame frame) {
        copy(position, frame.payload(), frame.payloadOffset(), frame.payloadLength(), true);
    }

    /** Makes this range the frame's payload: by reference, unless it spans buffers and must be joined in scratch. */
    void gather(int position, int length, Frame frame, MemorySegment scratch) {
        if (length == 0) {
            frame.clearPayload();
            return;
        }
        int index = 0;
        int skip = position;
        while (skip >= lengths[index]) {
            skip -= lengths[index++];
        }
        boolean spans = length > lengths[index] - skip;
        if (spans) {
            copy(position, scratch, 0, length, false);
            frame.setPayload(scratch, 0, length);
        } else {
            frame.setPayload(memories[index], offsets[index] + skip, length);
        }
        if (spans || unstable) {
            frame.markPayloadUnstable();
        }
    }

    private void copy(int position, MemorySegment other, long otherOffset, int length, boolean inward) {
        int skip = position;
        int done = 0;
        for (int i = 0; done < length; i++) {
            int piece = Math.min(lengths[i] - skip, length - done);
            if (piece <= 0) {
                skip -= lengths[i];
                continue;
            }
            if (inward) {
                MemorySegment.copy(other, otherOffset + done, memories[i], offsets[i] + skip, piece);
            } else {
                MemorySegment.copy(memories[i], offsets[i] + skip, other, otherOffset + done, piece);
            }
            done += piece;
            skip = 0;
        }
    }
}
