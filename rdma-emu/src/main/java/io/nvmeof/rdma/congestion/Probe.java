package io.nvmeof.rdma.congestion;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a data packet gathers on its way, and its receiver echoes to the sender. It exists only in simulation.
 *
 * @param sentNs when the packet began to leave
 * @param sentBytes all that its queue pair had put on the wire by its end
 * @param hops to which each switch adds; null if the sender wants only the round trip
 */
public record Probe(long sentNs, long sentBytes, @Nullable List<Hop> hops) {
    /** HPCC's header, which has room for five hops. */
    public static final int TELEMETRY_BYTES = 42;

    /**
     * A switch's port, as the packet left it.
     *
     * @param port stands for the port, and is only to be compared
     * @param sentBytes all that it had ever put on the wire
     */
    public record Hop(Object port, long timeNs, long sentBytes, long queueBytes, double bitsPerSecond) {}

    /** How much longer it makes a packet, and its echo. A sender can time a round trip without help from the wire. */
    public int wireBytes() {
        return hops == null ? 0 : TELEMETRY_BYTES;
    }
}
