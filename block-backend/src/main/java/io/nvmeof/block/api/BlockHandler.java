package io.nvmeof.block.api;

/** Receives completed operations, on the thread that polls. */
@FunctionalInterface
public interface BlockHandler {
    void onComplete(BlockIo io);
}
