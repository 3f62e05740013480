package io.nvmeof.target.server.queue;

/** What gives one queue's commands their meaning. It is called on the queue's reactor. */
public interface QueueHandler {
    /** Asked as a command arrives and kept as {@link Request#epoch}, to tell later what has changed while it waited. */
    default long epoch() {
        return 0;
    }

    /** Makes one of the queue's requests, which are reused. */
    Request newRequest(int index);

    /** No more commands will start. Held requests must be completed, or the queue never drains. */
    void onClosed(Closure closure);

    /** The last request is released. */
    void onDrained();
}
