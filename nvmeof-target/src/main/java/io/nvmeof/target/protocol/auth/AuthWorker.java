package io.nvmeof.target.protocol.auth;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Reactor;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The one thread of a process that does authentication's arithmetic, which would hold up a loop for milliseconds. An
 * NVMe queue has at most one job here, so the limit of queues bounds the jobs. Clients take turns, so one with
 * thousands of queues delays another by one job.
 */
public final class AuthWorker {
    private static final AuthWorker SHARED = new AuthWorker();
    private static final int IDLE_SECONDS = 10;

    private final SequencedMap<Object, ArrayDeque<Runnable>> jobsByClient = new LinkedHashMap<>();
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            0,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("nvmeof-auth").daemon().factory());

    private AuthWorker() {}

    /**
     * Runs the job, and completes the future on the loop. In virtual time, which has no threads, the loop runs both.
     */
    public static <T> CompletableFuture<T> run(Loop loop, Object client, Supplier<T> job) {
        Executor executor = loop instanceof Reactor ? task -> SHARED.add(client, task) : loop;
        return CompletableFuture.supplyAsync(job, executor).whenCompleteAsync((_, _) -> {}, loop);
    }

    private synchronized void add(Object client, Runnable job) {
        jobsByClient.computeIfAbsent(client, _ -> new ArrayDeque<>()).add(job);
        Runnable turn = () -> takeNext().run();
        try {
            thread.execute(turn);
        } catch (OutOfMemoryError _) {
            // The machine has no thread to give, and a short stall is better than a host that cannot connect.
            thread.remove(turn);
            turn.run();
        }
    }

    private synchronized Runnable takeNext() {
        Map.Entry<Object, ArrayDeque<Runnable>> turn = jobsByClient.pollFirstEntry();
        Runnable job = turn.getValue().remove();
        if (!turn.getValue().isEmpty()) {
            jobsByClient.put(turn.getKey(), turn.getValue());
        }
        return job;
    }
}
