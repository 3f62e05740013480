package io.nvmeof.rdma.link.udp;

import java.io.IOException;

/** A socket as a {@link Sender} sees it. */
interface SendingSocket extends AutoCloseable {
    /** The source port of what it sends. */
    int port();

    /** Sends rows of a {@link MessageTable}. Returns how many went, or minus the error number of the first. */
    int send(long messagesAddress, int count);

    /** Another socket on the same address, with a port and a send buffer of its own. */
    SendingSocket openSpare() throws IOException;

    @Override
    void close();
}
