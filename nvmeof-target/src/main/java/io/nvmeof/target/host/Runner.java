package io.nvmeof.target.host;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one initiator's queues share: its transports, and its loop with the ways onto it and back. */
final class Runner {
    private static final Duration LONGEST_VIRTUAL_WAIT = Duration.ofDays(1);

    private final Loop loop;
    private final @Nullable VirtualTime time;
    private final LostControllers lostControllers;
    private final QueueLink.Connector rdma;
    private final QueueLink.Connector tcp;

    Runner(Loop loop, @Nullable VirtualTime time, LostControllers lostControllers, QueueLink.Connector rdma) {
        this.lostControllers = lostControllers;
        this.loop = loop;
        this.time = time;
        this.rdma = rdma;
        tcp = new TcpConnector(loop);
    }

    /** Makes a checked exception fail the stage of a future that throws it. */
    static CompletionException failure(String message) {
        return new CompletionException(new IOException(message));
    }

    /** The same for whatever a step throws. */
    static <T> T unchecked(Callable<T> step) {
        try {
            return step.call();
        } catch (Exception e) {
            throw new CompletionException(e);
        }
    }

    /** Fails the stage unless the command succeeded. */
    static Command checked(Command command) {
        return unchecked(command::check);
    }

    /** The exception that failed a future, without its wrapper. */
    static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    static String message(Throwable failure) {
        Throwable cause = unwrap(failure);
        return cause instanceof IOException && cause.getMessage() != null ? cause.getMessage() : cause.toString();
    }

    /** Runs the step for each index below {@code count}, at most {@code width} at a time, until one fails. */
    static CompletableFuture<Void> forEach(int count, int width, IntFunction<CompletableFuture<?>> step) {
        CompletableFuture<?>[] lanes = new CompletableFuture<?>[width];
        Arrays.fill(lanes, CompletableFuture.completedFuture(true));
        for (int i = 0; i < count; i++) {
            int index = i;
            lanes[i % width] = lanes[i % width].thenCompose(_ -> step.apply(index));
        }
        return CompletableFuture.allOf(lanes);
    }

    LostControllers lostControllers() {
        return lostControllers;
    }

    Loop loop() {
        return loop;
    }

    QueueLink.Connector connector(Transport transport) {
        return transport == Transport.RDMA ? rdma : tcp;
    }

    /** Starts an operation on the loop, from any thread. */
    <T extends @Nullable Object> CompletableFuture<T> call(Supplier<CompletableFuture<T>> operation) {
        CompletableFuture<Boolean> onLoop = new CompletableFuture<>();
        CompletableFuture<T> outcome = onLoop.thenCompose(_ -> operation.get());
        try {
            loop.execute(() -> onLoop.complete(true));
            // Netty takes actions from other threads even when it will never run them.
            if (loop instanceof Reactor reactor && reactor.eventLoop().isShuttingDown()) {
                throw new RejectedExecutionException("the reactor has ended");
            }
        } catch (RejectedExecutionException e) {
            onLoop.completeExceptionally(new IOException(Initiator.CLOSED, e));
        }
        return outcome;
    }

    /** Runs the action outside the current call, or at once if the loop has ended. */
    void later(Runnable action) {
        try {
            loop.execute(action);
        } catch (RejectedExecutionException _) {
            action.run();
        }
    }

    /** Fails a command from the loop, so that its callback never runs within a submission or a teardown. */
    void fail(Command command, int status, String cause) {
        command.setFailure(status, cause);
        later(command::complete);
    }

    CompletableFuture<Boolean> sleep(Duration delay) {
        CompletableFuture<Boolean> over = new CompletableFuture<>();
        loop.schedule(delay.toNanos(), () -> over.complete(true));
        return over;
    }

    /** Starts an operation and waits for it. It is not started if this thread must not wait. */
    <T extends @Nullable Object> T await(Supplier<CompletableFuture<T>> operation) throws IOException {
        if (loop instanceof Reactor reactor && reactor.inLoop()) {
            throw new IllegalStateException("a blocking call on the initiator's own loop would never return");
        }
        if (time == null && !(loop instanceof Reactor)) {
            throw new IllegalStateException("blocking calls in virtual time need Initiator.on(manager, time)");
        }
        CompletableFuture<T> future = operation.get();
        if (time != null && !time.runUntil(future::isDone, LONGEST_VIRTUAL_WAIT)) {
            throw new IllegalStateException("a blocking call did not return within a day of virtual time");
        }
        try {
            return future.join();
        } catch (CompletionException e) {
            switch (unwrap(e)) {
                case IOException cause -> throw cause;
                case RuntimeException cause -> throw cause;
                default -> throw e;
            }
        }
    }

    /** Waits for an operation whose only possible failure is that the loop has ended, leaving nothing to close. */
    void awaitClose(Supplier<CompletableFuture<Boolean>> closing) {
        try {
            await(closing);
        } catch (IOException e) {
            if (!(e.getCause() instanceof RejectedExecutionException)) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
