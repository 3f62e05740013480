package io.nvmeof.target.runtime;

import io.nvmeof.target.core.Port;
import java.util.List;

/** Sockets that are bound, and the ports that they stand for. Its methods block, and run on no reactor. */
interface Listener {
    List<Port> ports();

    /** Begins to admit hosts. Until then they wait. */
    void start();

    /** Admits no more hosts. */
    void stop();

    /** Gives up the sockets, after the queues have been closed. */
    void close();
}
