package io.nvmeof.rdma.link.cable;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** First in, first out. The packets are its links, so it has no array to grow or to fetch. */
public class PacketQueue {
    private @Nullable Packet first;
    private @Nullable Packet last;

    public final boolean isEmpty() {
        return first == null;
    }

    public final Packet first() {
        return requireNonNull(first);
    }

    public final void add(Packet packet) {
        if (last == null) {
            first = packet;
        } else {
            last.next = packet;
        }
        last = packet;
    }

    public final Packet remove() {
        Packet packet = first();
        first = packet.next;
        packet.next = null;
        if (first == null) {
            last = null;
        }
        return packet;
    }
}
