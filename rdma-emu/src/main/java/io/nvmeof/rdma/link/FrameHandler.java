package io.nvmeof.rdma.link;

/** Receives a link's frames, on the link's loop. */
@FunctionalInterface
public interface FrameHandler {
    /** The frame has passed the link's integrity check. It and its payload are valid only during this call. */
    void onFrame(Frame frame, long nowNs);
}
