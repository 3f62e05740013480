package io.nvmeof.rdma.link.cable;

/** Why the fabric lost a frame. */
public enum DropCause {
    BUFFER_FULL,
    /** A lossless priority's frames kept coming after XOFF for longer than there was room. */
    HEADROOM_FULL,
    WATCHDOG,
    BIT_ERROR,
    /** By the cable's loss rate, or at a chosen time. */
    CABLE_LOSS,
    LINK_DOWN,
    OVER_MTU,
    NO_ROUTE,
    /** RoCEv1 at a router. */
    NOT_ROUTABLE,
    /** More frames were under way than the model has memory for. */
    MODEL_MEMORY
}
