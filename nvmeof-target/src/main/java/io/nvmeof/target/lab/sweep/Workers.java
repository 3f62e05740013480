package io.nvmeof.target.lab.sweep;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Does tasks that share nothing on several threads. The results are in the tasks' order, whichever ends first. */
public final class Workers {
    /** One piece of work. It should give up when its thread is interrupted. */
    public interface Task<T> {
        T run() throws IOException;
    }

    private Workers() {}

    /** With one thread, that is the caller's. No task is left running when this returns or throws. */
    public static <T> List<T> run(List<Task<T>> tasks, int threads) throws IOException {
        List<T> results = new ArrayList<>();
        if (threads == 1) {
            for (Task<T> task : tasks) {
                results.add(task.run());
            }
            return results;
        }
        try (ExecutorService pool = Executors.newFixedThreadPool(
                threads, Thread.ofPlatform().name("nvmeof-sim-", 1).factory())) {
            try {
                List<Future<T>> futures =
                        tasks.stream().map(task -> pool.submit(task::run)).toList();
                for (Future<T> future : futures) {
                    results.add(await(future));
                }
            } finally {
                pool.shutdownNow();
            }
        }
        return results;
    }

    private static <T> T await(Future<T> future) throws IOException {
        try {
            return future.get();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the simulation was interrupted");
        } catch (ExecutionException wrapper) {
            switch (wrapper.getCause()) {
                case IOException failure -> throw failure;
                case RuntimeException failure -> throw failure;
                case Error failure -> throw failure;
                case null, default -> throw new AssertionError(wrapper);
            }
        }
    }
}
