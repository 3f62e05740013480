package io.nvmeof.rdma.cm;

/** Hears about one connection, on its device's loop. */
public interface ConnectionHandler {
    /** The queue pair is ready to send. */
    default void onEstablished(Connection connection) {}

    /**
     * The connection was refused or has ended, and its queue pair is in the error state. It is called once, never
     * within a call by the connection's user, and also after a local {@link Connection#disconnect}.
     */
    void onClosed(Connection connection, CloseReason reason);
}
