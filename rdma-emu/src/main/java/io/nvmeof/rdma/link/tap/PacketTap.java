package io.nvmeof.rdma.link.tap;

import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.cable.Packet;
import org.jspecify.annotations.Nullable;

/** Watches packets pass, on their link's loop. */
@FunctionalInterface
public interface PacketTap {
    /**
     * The frame and its payload are valid only during this call, and an unstable payload may only be copied from.
     *
     * @param comment what a fault does to the packet, which may be to drop it
     */
    void onPacket(Frame frame, Direction direction, long nowNs, @Nullable String comment);

    /** A modelled adapter, named so, has received this PFC frame. It is valid only during this call. */
    default void onPfcFrame(Packet pfcFrame, String adapter) {}
}
