package io.nvmeof.rdma.verbs;

import io.nvmeof.rdma.Gid;
import org.agrona.DirectBuffer;

/** Unreliable management datagrams (MADs) on QP1. Both directions are bounded queues that drop and count. */
public interface ManagementPort {
    int MAD_BYTES = 256;

    /** Receives one datagram, which is valid only during the call. */
    @FunctionalInterface
    interface Handler {
        void onDatagram(Gid local, Gid remote, DirectBuffer mad);
    }

    /** Hands over at most {@code limit} datagrams, and returns how many. */
    int poll(Handler handler, int limit);

    /** Copies the first {@link #MAD_BYTES} bytes, and sends them with the device's next packets. */
    void send(Gid local, Gid remote, DirectBuffer mad);
}
