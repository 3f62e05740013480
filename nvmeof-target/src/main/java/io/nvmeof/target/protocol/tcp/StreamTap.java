package io.nvmeof.target.protocol.tcp;

import java.net.InetSocketAddress;

/** Sees the bytes of one TCP connection, on its reactor. They lie off the heap, and are valid during the call. */
public interface StreamTap {
    StreamTap NONE = new StreamTap() {};

    /** What tells a connection from the others between the same addresses: its two ports. */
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
