package io.nvmeof.target.lab.peer;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.cm.ConnectOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one end runs. A server follows its client, and so ignores the load.
 *
 * @param messageBytes for a server, the largest message to take if that is more than it takes anyway
 * @param rdmaCm whether perftest's ends meet only through the connection manager, and not over TCP
 * @param timeout how long the peer may be silent, once there is one
 */
public record PeerOptions(
        Tool tool,
        int port,
        int messageBytes,
        Load load,
        boolean rdmaCm,
        PathMtu maxMtu,
        int trafficClass,
        Duration timeout) {
    public static final int MAX_MESSAGE_BYTES = 256 << 20;
    public static final int MAX_QUEUE_PAIRS = 256;
    public static final int MAX_DEPTH = 1024;

    /**
     * How much a client sends.
     *
     * @param iterations messages on each queue pair
     * @param duration if given, a bandwidth test runs for so long instead
     * @param depth messages outstanding on each queue pair of a bandwidth test
     */
    public record Load(long iterations, @Nullable Duration duration, int queuePairs, int depth) {}

    ConnectOptions connectOptions() {
        return ConnectOptions.DEFAULT.withMaxMtu(maxMtu).withTrafficClass(trafficClass);
    }
}
