package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Icrc;

/**
 * How an adapter wraps its packets.
 *
 * @param routable RoCEv2 on IPv4 and UDP; otherwise RoCEv1, with a GRH and no IP header
 * @param tagged whether frames have a VLAN tag, whose priority is the top three bits of the traffic class
 */
public record Framing(boolean routable, boolean tagged) {
    public static final Framing ROCE_V2 = new Framing(true, false);

    private static final int IPV4_AND_UDP_BYTES = 28;
    private static final int GRH_BYTES = 40;

    /** What counts against an Ethernet MTU. */
    int networkBytes(int headerBytes, int payloadBytes) {
        int transportBytes = headerBytes + payloadBytes + Bth.padFor(payloadBytes) + Icrc.LENGTH;
        return transportBytes + (routable ? IPV4_AND_UDP_BYTES : GRH_BYTES);
    }

    int frameBytes(int networkBytes) {
        int taggedBytes = networkBytes + Ethernet.FRAMING_BYTES + (tagged ? Ethernet.VLAN_TAG_BYTES : 0);
        return Math.max(Ethernet.MIN_FRAME_BYTES, taggedBytes);
    }
}
