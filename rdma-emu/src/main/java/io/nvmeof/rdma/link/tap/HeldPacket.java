package io.nvmeof.rdma.link.tap;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.loop.Timer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A copy of a packet that goes on later. Reused. */
final class HeldPacket {
    private final MemorySegment payload = Arena.ofAuto().allocate(PathMtu.MTU_4096.bytes());
    private final Frame frame = new Frame();

    Direction direction = Direction.IN;
    String comment = "";
    Timer timer = Timer.NONE;

    void copyFrom(Frame original) {
        frame.copyFrom(original);
        original.copyPayloadTo(payload, 0, original.payloadLength());
        frame.setPayload(payload, 0, original.payloadLength());
    }

    Frame frame() {
        return frame;
    }
}
