package io.nvmeof.target.control;

import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.core.BlockLanes;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;

/** Flushes namespaces from the control loop. */
final class Flusher {
    private final IdentityHashMap<Namespace, BlockLanes.Lane> lanes = new IdentityHashMap<>();
    private final BlockLanes blockLanes;

    Flusher(Loop loop) {
        blockLanes = new BlockLanes(loop);
    }

    /** Tells whether every flush succeeded, perhaps before it returns. */
    void flush(List<Namespace> namespaces, Consumer<Boolean> onDone) {
        List<BlockStatus> outcomes = new ArrayList<>();
        BlockHandler handler = io -> {
            outcomes.add(io.status());
            if (outcomes.size() == namespaces.size()) {
                onDone.accept(outcomes.stream().allMatch(BlockStatus.OK::equals));
            }
        };
        for (Namespace namespace : namespaces) {
            BlockIo io = new BlockIo().attach(handler).flush();
            if (lanes.computeIfAbsent(namespace, _ -> blockLanes.open(namespace.device()))
                    .submit(io)) {
                handler.onComplete(io);
            }
        }
        if (namespaces.isEmpty()) {
            onDone.accept(true);
        }
    }
}
