package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.verbs.ManagementPort;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Deth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** QP1. Datagrams wait here, so that a flood of them is dropped and never crowds out connected peers. */
final class ManagementQueue implements ManagementPort {
    private static final int CAPACITY = 4096;
    private static final int TRAFFIC_CLASS = 0;

    private record Datagram(Gid local, Gid remote, MemorySegment mad) {}

    private final ArrayDeque<Datagram> incoming = new ArrayDeque<>();
    private final ArrayDeque<Datagram> outgoing = new ArrayDeque<>();
    private final MemorySegment staging = Arena.ofAuto().allocate(MAD_BYTES);
    private final Link link;
    private long sequence;

    ManagementQueue(Link link) {
        this.link = link;
    }

    void onFrame(Frame frame) {
        Counters counters = link.counters();
        if (Bth.destination(frame.header()) != Bth.MANAGEMENT_QUEUE_PAIR) {
            counters.increment(Counter.DROP_NO_QUEUE_PAIR);
        } else if (!Deth.hasManagementKey(frame.header())) {
            counters.increment(Counter.DROP_WRONG_KEY);
        } else if (frame.payloadLength() != MAD_BYTES) {
            counters.increment(Counter.DROP_MALFORMED);
        } else if (hasRoom(incoming)) {
            MemorySegment mad = MemorySegment.ofArray(new byte[MAD_BYTES]);
            MemorySegment.copy(frame.payload(), frame.payloadOffset(), mad, 0, MAD_BYTES);
            Gid local = new Gid(frame.destinationHigh(), frame.destinationLow());
            incoming.add(new Datagram(local, new Gid(frame.sourceHigh(), frame.sourceLow()), mad));
        }
    }

    @Override
    public int poll(Handler handler, int limit) {
        int count = 0;
        while (count < limit && !incoming.isEmpty()) {
            Datagram datagram = incoming.remove();
            handler.onDatagram(
                    datagram.local(),
                    datagram.remote(),
                    new UnsafeBuffer(datagram.mad().asByteBuffer()));
            count++;
        }
        return count;
    }

    @Override
    public void send(Gid local, Gid remote, DirectBuffer mad) {
        if (hasRoom(outgoing)) {
            byte[] bytes = new byte[MAD_BYTES];
            mad.getBytes(0, bytes);
            outgoing.add(new Datagram(local, remote, MemorySegment.ofArray(bytes)));
        }
    }

    int transmit(long nowNs) {
        int sent = 0;
        while (!outgoing.isEmpty()) {
            Frame frame = link.claim(TRAFFIC_CLASS);
            if (frame == null) {
                break;
            }
            Datagram datagram = outgoing.remove();
            Opcode opcode = Opcode.DATAGRAM_SEND;
            Bth.put(frame.header(), opcode, MAD_BYTES, Bth.MANAGEMENT_QUEUE_PAIR, Psn.of(sequence++), false);
            Deth.putManagement(frame.header());
            frame.setHeaderLength(opcode.headerLength());
            frame.setPayload(staging.copyFrom(datagram.mad()), 0, MAD_BYTES);
            frame.markPayloadUnstable();
            frame.setAddresses(datagram.local(), datagram.remote());
            frame.setTrafficClass(TRAFFIC_CLASS);
            link.send(frame, nowNs);
            sent++;
        }
        return sent;
    }

    private boolean hasRoom(ArrayDeque<Datagram> queue) {
        if (queue.size() < CAPACITY) {
            return true;
        }
        link.counters().increment(Counter.DROP_OVERFLOW);
        return false;
    }
}
