package io.nvmeof.target.server.volume;

import io.nvmeof.block.api.BlockChannel;
import io.nvmeof.rdma.loop.Loop;

/** Puts something between commands and a volume's store. */
@FunctionalInterface
public interface ChannelDecorator {
    /** Called on each loop that uses the volume. For one that it has no business with, it returns the same channel. */
    BlockChannel decorate(Volume volume, BlockChannel channel, Loop loop);
}
