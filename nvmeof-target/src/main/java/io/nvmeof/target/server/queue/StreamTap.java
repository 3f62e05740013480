package io.nvmeof.target.server.queue;

import java.net.InetSocketAddress;

/** Sees the bytes of one TCP connection, on its reactor. They lie off the heap, and are valid during the call. */
public interface StreamTap {
    StreamTap NONE = new StreamTap() {};

    /** A connection's {@link TransportQueue#flow}. */
    static int flowOf(InetSocketAddress local, InetSocketAddress remote) {
        return local.getPort() << Short.SIZE | remote.getPort();
    }

    /** While it is off, it need not be shown any bytes. */
    default boolean isOn() {
        return false;
    }

    /** Takes bytes from the host, and whether the first is known to be a PDU's first. */
    default void onReceived(long address, int bytes, boolean startsPdu) {}

    default void onSent(long address, int bytes, boolean startsPdu) {}

    default void onEndOfInput() {}

    default void onClosed() {}
}
