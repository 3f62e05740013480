package io.nvmeof.rdma.link.udp;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.loop.Loop;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;
import org.agrona.concurrent.MessageHandler;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.ringbuffer.ManyToOneRingBuffer;
import org.agrona.concurrent.ringbuffer.RingBufferDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * A shard's packets that reached another shard's socket. The kernel steers a merged datagram by its first packet, and
 * the others may be for anyone. Any shard may offer; only the owner polls.
 */
final class StrayQueue {
    private static final int CAPACITY_BYTES = 2 << 20;
    private static final int POLL_PACKETS = 128;
    private static final int RECORD_TYPE = 1;

    private static final int SOURCE_HIGH_OFFSET = 0;
    private static final int SOURCE_LOW_OFFSET = 8;
    private static final int DESTINATION_HIGH_OFFSET = 16;
    private static final int DESTINATION_LOW_OFFSET = 24;
    private static final int TRAFFIC_CLASS_OFFSET = 32;
    private static final int PACKET_OFFSET = 40;

    private final MemorySegment memory =
            Arena.ofAuto().allocate(CAPACITY_BYTES + RingBufferDescriptor.TRAILER_LENGTH, BitUtil.CACHE_LINE_LENGTH);
    private final UnsafeBuffer records = new UnsafeBuffer(memory.address(), (int) memory.byteSize());
    private final ManyToOneRingBuffer ring = new ManyToOneRingBuffer(records);
    private final MessageHandler reader = (_, _, record, length) -> deliver(record, length);
    private final Frame frame = new Frame();
    private final Loop owner;
    private @Nullable FrameHandler handler;
    private long nowNs;

    StrayQueue(Loop owner) {
        this.owner = owner;
    }

    /** Copies a frame whose header buffer views the whole packet, and wakes the owner. False if there is no room. */
    boolean offer(Frame stray) {
        UnsafeBuffer packet = stray.header();
        int record = ring.tryClaim(RECORD_TYPE, PACKET_OFFSET + packet.capacity());
        if (record < 0) {
            return false;
        }
        records.putLong(record + SOURCE_HIGH_OFFSET, stray.sourceHigh());
        records.putLong(record + SOURCE_LOW_OFFSET, stray.sourceLow());
        records.putLong(record + DESTINATION_HIGH_OFFSET, stray.destinationHigh());
        records.putLong(record + DESTINATION_LOW_OFFSET, stray.destinationLow());
        records.putInt(record + TRAFFIC_CLASS_OFFSET, stray.trafficClass());
        records.putBytes(record + PACKET_OFFSET, packet, 0, packet.capacity());
        ring.commit(record);
        owner.wakeup();
        return true;
    }

    void poll(FrameHandler target, long turnNs) {
        handler = target;
        nowNs = turnNs;
        ring.read(reader, POLL_PACKETS);
        if (ring.size() > 0) {
            // A read stops at the end of the ring, possibly having found only padding.
            owner.wakeup();
        }
    }

    private void deliver(int record, int length) {
        frame.setSource(records.getLong(record + SOURCE_HIGH_OFFSET), records.getLong(record + SOURCE_LOW_OFFSET));
        frame.setDestination(
                records.getLong(record + DESTINATION_HIGH_OFFSET), records.getLong(record + DESTINATION_LOW_OFFSET));
        frame.setTrafficClass(records.getInt(record + TRAFFIC_CLASS_OFFSET));
        // It was found well formed before it came here.
        var _ = PacketCodec.parse(frame, memory, (long) record + PACKET_OFFSET, length - PACKET_OFFSET);
        requireNonNull(handler).onFrame(frame, nowNs);
    }
}
