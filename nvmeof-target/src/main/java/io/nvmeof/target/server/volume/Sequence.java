package io.nvmeof.target.server.volume;

import io.nvmeof.rdma.loop.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Runs actions that wait, one at a time and in order, on one loop. */
public final class Sequence {
    private final Loop loop;
    private CompletableFuture<?> last = CompletableFuture.completedFuture(null);

    public Sequence(Loop loop) {
        this.loop = loop;
    }

    /** The action's future may complete on any thread. The one returned completes on the loop. */
    public <T> CompletableFuture<T> run(Supplier<CompletableFuture<T>> action) {
        CompletableFuture<T> outcome = last.thenCompose(_ -> action.get()).whenCompleteAsync((_, _) -> {}, loop);
        last = outcome.handle((_, _) -> null);
        return outcome.copy();
    }
}
