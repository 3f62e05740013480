package io.nvmeof.rdma.loop;

import java.util.concurrent.Executor;

/** Gives each task that would hold up a loop a thread of its own. */
public record SideThreads(String name) implements Executor {
    /** If the machine has no thread to give, the caller runs the task: a stall is better than work that is lost. */
    @Override
    public void execute(Runnable task) {
        try {
            Thread.ofPlatform().name(name).daemon().start(task);
        } catch (OutOfMemoryError _) {
            task.run();
        }
    }
}
