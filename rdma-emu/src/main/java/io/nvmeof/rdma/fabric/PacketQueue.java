package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** First in, first out, linked through the packets themselves. */
final class PacketQueue {
    private @Nullable Packet first;
    private @Nullable Packet last;
    private long bytes;

    boolean isEmpty() {
        return first == null;
    }

    long bytes() {
        return bytes;
    }

    Packet first() {
        return requireNonNull(first);
    }

    void add(Packet packet) {
        packet.next = null;
        if (last == null) {
            first = packet;
        } else {
            last.next = packet;
        }
        last = packet;
        bytes += packet.frameBytes;
    }

    Packet remove() {
        Packet packet = first();
        first = packet.next;
        if (first == null) {
            last = null;
        }
        bytes -= packet.frameBytes;
        return packet;
    }
}
