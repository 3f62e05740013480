package io.nvmeof.target.lab.capture;

import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Task;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** The reactors that fill a target's spools. None of them holds on to a spool from one turn to the next. */
final class Producers {
    private final List<Reactor> reactors = new CopyOnWriteArrayList<>();
    private final CompletableFuture<@Nullable Void> gone = new CompletableFuture<>();

    void add(Reactor reactor) {
        reactors.add(reactor);
    }

    /** Every reactor has ended. */
    void onGone() {
        gone.complete(null);
    }

    /** Completes when each reactor has taken a whole turn that began after this call, or all are gone. */
    CompletableFuture<?> nextTurn() {
        CompletableFuture<?>[] turns =
                reactors.stream().map(Producers::nextTurnOf).toArray(CompletableFuture<?>[]::new);
        return CompletableFuture.anyOf(gone, CompletableFuture.allOf(turns));
    }

    /** Hold no lock that a reactor may want. A reactor does not wait, as its own turn could never end. */
    void awaitTurn() {
        if (reactors.stream().noneMatch(Reactor::inLoop)) {
            nextTurn().join();
        }
    }

    private static CompletableFuture<?> nextTurnOf(Reactor reactor) {
        Turn turn = new Turn(reactor);
        try {
            reactor.execute(() -> reactor.add(turn));
        } catch (RejectedExecutionException _) {
            // The target is closing, and will soon say that its reactors are gone.
        }
        return turn.taken;
    }

    /** A whole turn lies between its first poll and its second. */
    private static final class Turn implements Task {
        final CompletableFuture<@Nullable Void> taken = new CompletableFuture<>();
        private final Reactor reactor;
        private boolean begun;

        Turn(Reactor reactor) {
            this.reactor = reactor;
        }

        @Override
        public int poll(long nowNs) {
            if (begun) {
                reactor.remove(this);
                taken.complete(null);
            }
            begun = true;
            return 1;
        }
    }
}
