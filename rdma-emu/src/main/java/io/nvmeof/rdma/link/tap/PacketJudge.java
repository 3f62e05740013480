package io.nvmeof.rdma.link.tap;

import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import org.jspecify.annotations.Nullable;

/** Decides the fate of a link's packets, on its loop. */
@FunctionalInterface
public interface PacketJudge {
    PacketJudge NONE = (_, _) -> null;

    /** Null lets the packet pass. */
    @Nullable
    Verdict judge(Frame frame, Direction direction);
}
