package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Packets in two sizes, made as needed up to a limit. The one freed last is taken first, while it is cached. */
public final class PacketPool {
    private static final int SMALL_PAYLOAD_BYTES = PathMtu.MTU_256.bytes();
    private static final int LARGE_PAYLOAD_BYTES = PathMtu.MTU_4096.bytes();
    private static final int PACKETS_PER_CHUNK = 64;

    private final ArrayDeque<Packet> small = new ArrayDeque<>();
    private final ArrayDeque<Packet> large = new ArrayDeque<>();
    private final Arena arena = Arena.ofAuto();
    private final long limitBytes;
    private long allocatedBytes;
    private boolean blanksBulkData;

    public PacketPool(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Whether {@link #take} would succeed for any payload. */
    public boolean hasRoom() {
        return allocatedBytes < limitBytes || !large.isEmpty();
    }

    public void blankBulkData() {
        blanksBulkData = true;
    }

    /** Null when the limit has been reached. */
    @Nullable
    public Packet copyOf(Frame frame, Framing framing) {
        boolean blank = blanksBulkData && isBulkData(Bth.opcode(frame.header()));
        Packet packet = take(blank ? 0 : frame.payloadLength());
        if (packet != null) {
            packet.copyFrom(frame, framing, blank);
        }
        return packet;
    }

    /** Null when the limit has been reached. */
    @Nullable
    public Packet take(int payloadBytes) {
        boolean isSmall = payloadBytes <= SMALL_PAYLOAD_BYTES;
        ArrayDeque<Packet> free = isSmall ? small : large;
        if (free.isEmpty()) {
            if (allocatedBytes >= limitBytes) {
                return large.pollLast();
            }
            grow(free, Packet.PAYLOAD_OFFSET + (isSmall ? SMALL_PAYLOAD_BYTES : LARGE_PAYLOAD_BYTES));
        }
        return free.removeLast();
    }

    void give(Packet packet) {
        (packet.payloadCapacity() == SMALL_PAYLOAD_BYTES ? small : large).addLast(packet);
    }

    private static boolean isBulkData(@Nullable Opcode opcode) {
        return opcode != null
                && (opcode.family() == Opcode.Family.WRITE || opcode.family() == Opcode.Family.READ_RESPONSE);
    }

    private void grow(ArrayDeque<Packet> free, long packetBytes) {
        MemorySegment chunk = arena.allocate(PACKETS_PER_CHUNK * packetBytes, BitUtil.CACHE_LINE_LENGTH);
        allocatedBytes += chunk.byteSize();
        for (int i = 0; i < PACKETS_PER_CHUNK; i++) {
            free.add(new Packet(this, chunk.asSlice(i * packetBytes, packetBytes)));
        }
    }
}
