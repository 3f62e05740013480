package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Gid;
import org.agrona.DirectBuffer;

/** The two management datagrams with which a peer's connection began, for a packet capture that began later. */
public record Handshake(Gid local, Gid remote, DirectBuffer request, DirectBuffer reply) {}
