package io.nvmeof.target.server.queue;

import io.nvmeof.target.server.command.Command;
import org.jspecify.annotations.Nullable;

/** What gives one queue's commands their meaning. It is called on the queue's reactor. */
public interface QueueHandler {
    /** Asked as a command arrives and kept as {@link Request#epoch}, to tell later what has changed while it waited. */
    default long epoch() {
        return 0;
    }

    /** Returns true if it takes a new request over, to {@link Request#admit}, turn away or release it later. */
    default boolean intercepts(Request request) {
        return false;
    }

    /** The command that the request is for, or null after {@link Request#refuse}. */
    @Nullable
    Command route(Request request);

    /** A request is about to be answered with an error. */
    void onError(Request request);

    /** No more commands will start. Held requests must be completed, or the queue never drains. */
    void onClosed(Closure closure);

    /** The last request is released. */
    void onDrained();
}
