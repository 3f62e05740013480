package io.nvmeof.rdma.link.udp;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.FrameHandler;
import io.nvmeof.rdma.link.base.PacketCodec;
import io.nvmeof.rdma.wire.Icrc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Reads datagrams into an arena, splits those that the kernel merged, and passes on the packets that are intact. */
final class Receiver {
    private static final int DATAGRAMS_PER_CALL = 8;
    /** A poll reads again only while it has read less than both of these. */
    private static final int POLL_BYTES = 96 * 1024;

    private static final int POLL_DATAGRAMS = 64;

    /** While large datagrams come, a call takes few, so that a turn stays short and its data in the cache. */
    private static final int LARGE_DATAGRAMS_PER_CALL = 3;

    private static final int LARGE_DATAGRAM_BYTES = 32 * 1024;
    private static final int SMALL_POLLS_TO_FORGET = 8;
    /** For this long after a datagram, a poll reads without epoll's report, which would come a system call later. */
    private static final long EAGER_NS = 100_000;

    /** The largest datagram, and an odd number of cache lines, so that slots do not compete for the same cache sets. */
    private static final int SLOT_BYTES = 64 * 1024 + 5 * BitUtil.CACHE_LINE_LENGTH;

    private final MemorySegment arena =
            Arena.ofAuto().allocate((long) DATAGRAMS_PER_CALL * SLOT_BYTES, BitUtil.CACHE_LINE_LENGTH);
    private final Frame frame = new Frame();
    private final Icrc icrc = new Icrc();
    private final UdpSocket socket;
    private final Counters counters;
    private final MessageTable table;
    private boolean readable;
    private long eagerUntilNs = Long.MIN_VALUE;
    private int smallPolls = SMALL_POLLS_TO_FORGET;

    Receiver(UdpSocket socket, LocalAddress local, Counters counters) {
        this.socket = socket;
        this.counters = counters;
        table = new MessageTable(local, DATAGRAMS_PER_CALL, DATAGRAMS_PER_CALL);
        for (int slot = 0; slot < DATAGRAMS_PER_CALL; slot++) {
            table.setVector(slot, arena.address() + (long) slot * SLOT_BYTES, SLOT_BYTES);
            table.useVectors(slot, slot, 1);
        }
    }

    /** Epoll repeats a report of input for as long as there is any, so a receiver that waits for one loses nothing. */
    void setReadable(boolean value) {
        readable = value;
    }

    /** Whether it reads without waiting for epoll. */
    boolean isEager(long nowNs) {
        return nowNs < eagerUntilNs;
    }

    /** Passes on a bounded number of packets, whose header buffers view the whole packet. False if none had come. */
    boolean poll(FrameHandler handler, long nowNs) {
        readable |= isEager(nowNs);
        int datagrams = 0;
        int bytes = 0;
        int longest = 0;
        while (readable && datagrams < POLL_DATAGRAMS && bytes < POLL_BYTES) {
            int wanted = smallPolls < SMALL_POLLS_TO_FORGET ? LARGE_DATAGRAMS_PER_CALL : DATAGRAMS_PER_CALL;
            for (int slot = 0; slot < wanted; slot++) {
                table.resetLengths(slot);
            }
            int received = socket.receive(table.address(0), wanted);
            readable = received == wanted;
            for (int slot = 0; slot < received; slot++) {
                split(slot, handler, nowNs);
                bytes += table.receivedLength(slot);
                longest = Math.max(longest, table.receivedLength(slot));
                datagrams++;
            }
        }
        if (datagrams > 0) {
            eagerUntilNs = nowNs + EAGER_NS;
            smallPolls = longest >= LARGE_DATAGRAM_BYTES ? 0 : Math.min(smallPolls + 1, SMALL_POLLS_TO_FORGET);
        }
        return datagrams > 0;
    }

    private void split(int slot, FrameHandler handler, long nowNs) {
        int length = table.receivedLength(slot);
        if (length == 0 || table.isTruncated(slot)) {
            counters.increment(Counter.DROP_MALFORMED);
            return;
        }
        int segmentBytes = table.readEnvelope(slot, frame);
        PacketCodec.setPath(icrc, frame, table.sourcePort(slot));
        int segment = 0;
        for (int offset = 0; offset < length; offset += segmentBytes) {
            Counter drop = parse(slot * SLOT_BYTES + offset, Math.min(segmentBytes, length - offset), segment);
            if (drop == null) {
                handler.onFrame(frame, nowNs);
            } else {
                counters.increment(drop);
            }
            segment++;
        }
    }

    /** Points the frame at a packet in the arena, or returns why that packet is to be dropped. */
    private @Nullable Counter parse(int offset, int length, int expectedId) {
        Counter drop = PacketCodec.parse(frame, arena, offset, length);
        if (drop != null) {
            return drop;
        }
        long payload = arena.address() + frame.payloadOffset();
        int id = icrc.solveId(
                PacketCodec.icrc(frame),
                expectedId,
                frame.header(),
                frame.headerLength(),
                payload,
                PacketCodec.paddedLength(frame));
        return id == Icrc.NO_ID ? Counter.DROP_BAD_ICRC : null;
    }
}
