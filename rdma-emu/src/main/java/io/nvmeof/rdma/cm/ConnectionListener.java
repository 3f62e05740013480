package io.nvmeof.rdma.cm;

/** Decides on the connection requests for one port, on the device's loop. */
@FunctionalInterface
public interface ConnectionListener {
    /** Must accept or reject the request before it returns. A repeat of an accepted request does not come here. */
    void onRequest(ConnectionRequest request);
}
