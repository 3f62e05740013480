package io.nvmeof.rdma.link.raw;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.link.socket.Messages;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;

/** Encoded frames on their way to a packet socket. They are copies, so they can wait for room. */
final class TransmitBatch {
    /** Small, as a pause cannot call back what is already here. */
    private static final int CAPACITY = 16;

    private static final int SLOT_BYTES = BitUtil.align(FrameCodec.MAX_FRAME_BYTES, BitUtil.CACHE_LINE_LENGTH);

    private final MemorySegment memory =
            Arena.ofAuto().allocate((long) CAPACITY * SLOT_BYTES, BitUtil.CACHE_LINE_LENGTH);
    private final Messages messages = new Messages(CAPACITY, CAPACITY, 0, 0);
    private final PacketSocket socket;
    private final FrameCodec codec;
    private final Counters counters;
    private int added;
    private int done;

    TransmitBatch(PacketSocket socket, FrameCodec codec, Counters counters) {
        this.socket = socket;
        this.codec = codec;
        this.counters = counters;
        for (int slot = 0; slot < CAPACITY; slot++) {
            messages.useVectors(slot, slot, 1);
        }
    }

    boolean isFull() {
        return added == CAPACITY;
    }

    void add(Frame frame) {
        if (!codec.canSend(frame)) {
            counters.increment(Counter.DROP_UNSENDABLE);
            return;
        }
        int offset = added * SLOT_BYTES;
        messages.setVector(added, memory.address() + offset, codec.encode(frame, memory, offset));
        added++;
    }

    /** Returns false if the socket has no room for all of them. */
    boolean transmit() {
        while (done < added) {
            int result = socket.send(messages.address(done), added - done);
            if (result == -Libc.EAGAIN) {
                return false;
            }
            if (result < 0) {
                counters.increment(reasonFor(-result));
            }
            done += Math.max(1, result);
        }
        added = 0;
        done = 0;
        return true;
    }

    private static Counter reasonFor(int errno) {
        return switch (errno) {
            case Libc.EMSGSIZE -> Counter.DROP_OVER_MTU;
            case Libc.ENOBUFS -> Counter.DROP_OVERFLOW;
            default -> Counter.DROP_UNSENDABLE;
        };
    }
}
