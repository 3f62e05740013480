package io.nvmeof.rdma.fabric;

/** An adapter or a switch. Its ports are numbered in the order of its cables in the {@link Topology}. */
sealed interface Node permits Nic, Switch {
    Port port(int index);

    /** Takes a frame that has arrived whole, and is not a PFC frame. */
    void receive(int portIndex, Packet packet);
}
