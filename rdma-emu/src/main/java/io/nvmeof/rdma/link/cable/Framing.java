package io.nvmeof.rdma.link.cable;

import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Icrc;
import io.nvmeof.rdma.wire.Ip;

/**
 * How an adapter wraps its packets.
 *
 * @param routable RoCEv2 on IPv4 and UDP; otherwise RoCEv1, with a GRH and no IP header
 * @param tagged whether frames have a VLAN tag, whose priority is the top three bits of the traffic class
 */
public record Framing(boolean routable, boolean tagged) {
    public static final Framing ROCE_V2 = new Framing(true, false);

    /** What counts against an Ethernet MTU. */
    public int networkBytes(int headerBytes, int payloadBytes) {
        int transportBytes = headerBytes + payloadBytes + Bth.padFor(payloadBytes) + Icrc.LENGTH;
        return transportBytes + (routable ? Ip.V4_HEADER_BYTES + Ip.UDP_HEADER_BYTES : Ip.GRH_BYTES);
    }

    /** With the FCS. */
    int frameBytes(int networkBytes) {
        int taggedBytes = networkBytes + Ethernet.HEADER_AND_FCS_BYTES + (tagged ? Ethernet.TAG_BYTES : 0);
        return Math.max(Ethernet.MIN_FRAME_WITH_FCS_BYTES, taggedBytes);
    }
}
