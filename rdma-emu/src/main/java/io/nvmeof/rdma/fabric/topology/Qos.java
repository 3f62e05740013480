package io.nvmeof.rdma.fabric.topology;

import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a switch sorts frames into priorities, and serves them.
 *
 * @param trustsDscp whether a frame with an IP header is sorted by its DSCP; others are sorted by their VLAN priority
 * @param dscpPriorities the priority of each DSCP
 * @param strictPriorities served before all others, the highest first; a mask with bit 0 for priority 0
 * @param weights the ETS share of each priority that is not strict
 */
public record Qos(boolean trustsDscp, List<Integer> dscpPriorities, int strictPriorities, List<Integer> weights) {
    public static final int PRIORITIES = Ethernet.PRIORITIES;

    private static final int NETWORK_CONTROL_PRIORITIES = 0b1100_0000;

    /** A DSCP's top three bits are its priority. Priorities 6 and 7 are strict, and the others share equally. */
    public static final Qos DEFAULT = new Qos(
            true,
            IntStream.rangeClosed(0, TrafficClass.MAX_DSCP)
                    .map(TrafficClass::ofDscp)
                    .mapToObj(TrafficClass::priority)
                    .toList(),
            NETWORK_CONTROL_PRIORITIES,
            Collections.nCopies(PRIORITIES, 1));

    public Qos {
        dscpPriorities = List.copyOf(dscpPriorities);
        weights = List.copyOf(weights);
    }

    public int priorityOf(Framing framing, int trafficClass) {
        if (trustsDscp && framing.routable()) {
            return dscpPriorities.get(TrafficClass.dscp(trafficClass));
        }
        return framing.tagged() ? TrafficClass.priority(trafficClass) : 0;
    }
}
