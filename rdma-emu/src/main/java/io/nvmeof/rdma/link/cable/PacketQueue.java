package io.nvmeof.rdma.link.cable;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** First in, first out, linked through the packets themselves. */
public final class PacketQueue {
    private @Nullable Packet first;
    private @Nullable Packet last;
    private long bytes;

    public boolean isEmpty() {
        return first == null;
    }

    public long bytes() {
        return bytes;
    }

    public Packet first() {
        return requireNonNull(first);
    }

    public void add(Packet packet) {
        packet.next = null;
        if (last == null) {
            first = packet;
        } else {
            last.next = packet;
        }
        last = packet;
        bytes += packet.frameBytes;
    }

    public Packet remove() {
        Packet packet = first();
        first = packet.next;
        if (first == null) {
            last = null;
        }
        bytes -= packet.frameBytes;
        return packet;
    }
}
