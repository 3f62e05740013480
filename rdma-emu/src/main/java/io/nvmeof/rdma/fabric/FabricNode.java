package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.Packet;

/** An adapter or a switch. Its ports are numbered in the order of its cables in the {@link Topology}. */
sealed interface FabricNode permits Nic, Switch {
    EgressPort port(int index);

    /** Takes a frame that has arrived whole, and is not a PFC frame. */
    void receive(int portIndex, Packet packet);
}
