package io.nvmeof.target.server.queue;

import io.nvmeof.target.protocol.tcp.StreamTap;
import java.net.InetSocketAddress;

/** What records a target's commands and TCP streams. Every reactor calls it. */
public interface Observer {
    Observer NONE = new Observer() {};

    /** Asked as each command arrives. */
    default boolean isTracing() {
        return false;
    }

    /**
     * A command that arrived while tracing has ended.
     *
     * @param answered false if its queue closed before it had a status
     */
    default void onTraced(Request request, StageTimes times, boolean answered) {}

    /** For a connection that has just been accepted. */
    default StreamTap tapStream(InetSocketAddress local, InetSocketAddress remote) {
        return StreamTap.NONE;
    }
}
