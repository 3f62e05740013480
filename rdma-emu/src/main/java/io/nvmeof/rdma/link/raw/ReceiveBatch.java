package io.nvmeof.rdma.link.raw;

import io.nvmeof.rdma.link.socket.Messages;
import io.nvmeof.rdma.wire.Ethernet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;

/** The frames that one system call reads from a packet socket. */
final class ReceiveBatch {
    /** Room for a {@code tpacket_auxdata}, which holds the tag that the kernel took out of the frame. */
    private static final int CONTROLS_BYTES = Messages.CONTROL_HEADER_BYTES + 24;

    private static final int AUXILIARY_TAG_OFFSET = 16;

    private final PacketSocket socket;
    private final int capacity;
    private final int slotBytes;
    private final MemorySegment memory;
    private final Messages messages;
    private boolean readable;

    ReceiveBatch(PacketSocket socket, int capacity, int maxFrameBytes) {
        this.socket = socket;
        this.capacity = capacity;
        slotBytes = BitUtil.align(maxFrameBytes, BitUtil.CACHE_LINE_LENGTH);
        memory = Arena.ofAuto().allocate((long) capacity * slotBytes, BitUtil.CACHE_LINE_LENGTH);
        messages = new Messages(capacity, capacity, 0, CONTROLS_BYTES);
        for (int slot = 0; slot < capacity; slot++) {
            messages.setVector(slot, memory.address() + offset(slot), slotBytes);
            messages.useVectors(slot, slot, 1);
        }
    }

    void onReadable() {
        readable = true;
    }

    boolean isReadable() {
        return readable;
    }

    /** Replaces the frames with new ones, and returns how many. A frame that is too long is cut short. */
    int read() {
        if (!readable) {
            return 0;
        }
        for (int slot = 0; slot < capacity; slot++) {
            messages.resetLengths(slot);
        }
        int count = socket.receive(messages.address(0), capacity);
        readable = count == capacity;
        return Math.max(0, count);
    }

    MemorySegment memory() {
        return memory;
    }

    int offset(int slot) {
        return slot * slotBytes;
    }

    int length(int slot) {
        return messages.receivedLength(slot);
    }

    /** The priority in the frame's tag, or zero without one. */
    int priority(int slot) {
        return Short.toUnsignedInt(messages.firstControlShort(slot, AUXILIARY_TAG_OFFSET))
                >> Ethernet.TAG_PRIORITY_SHIFT;
    }
}
