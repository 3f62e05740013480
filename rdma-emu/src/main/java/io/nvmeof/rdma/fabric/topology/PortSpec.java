package io.nvmeof.rdma.fabric.topology;

import java.util.Collections;
import java.util.List;

/**
 * How a port treats its queues. A frame is sorted, and is lossless or not, by the port at which it arrives.
 *
 * @param alpha a lossy queue may hold this many times what is still free in a switch's buffer
 * @param ecn for each priority
 */
public record PortSpec(double alpha, Qos qos, Pfc pfc, List<Ecn> ecn) {
    public PortSpec {
        ecn = List.copyOf(ecn);
    }

    /** A port that marks all priorities alike. */
    public static PortSpec of(Qos qos, Pfc pfc, Ecn ecn) {
        return new PortSpec(1, qos, pfc, Collections.nCopies(Qos.PRIORITIES, ecn));
    }
}
