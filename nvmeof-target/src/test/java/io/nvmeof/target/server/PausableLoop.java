package io.nvmeof.target.server;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** A loop that can stand still. It resumes with its timers, before it has read any socket. */
final class PausableLoop implements Loop {
    /** How far the precise clock is ahead of the turn's start. */
    static final long TURN_NS = 700;

    private final Loop loop;
    private final ArrayDeque<Runnable> dueTimers = new ArrayDeque<>();
    private final ArrayDeque<Runnable> actions = new ArrayDeque<>();
    private final IdentityHashMap<Task, Task> wrappers = new IdentityHashMap<>();
    private boolean paused;

    PausableLoop(Loop loop) {
        this.loop = loop;
    }

    void pause() {
        paused = true;
    }

    void resume() {
        paused = false;
        loop.wakeup();
        while (!dueTimers.isEmpty()) {
            dueTimers.remove().run();
        }
        while (!actions.isEmpty()) {
            loop.execute(actions.remove());
        }
    }

    @Override
    public long nowNs() {
        return loop.nowNs();
    }

    @Override
    public long preciseNowNs() {
        return loop.nowNs() + TURN_NS;
    }

    @Override
    public void add(Task task) {
        loop.add(wrappers.computeIfAbsent(task, PausableTask::new));
    }

    @Override
    public void remove(Task task) {
        loop.remove(wrappers.getOrDefault(task, task));
    }

    @Override
    public void execute(Runnable action) {
        loop.execute(() -> runOrKeep(action, actions));
    }

    @Override
    public Timer schedule(long delayNs, Runnable action) {
        AtomicBoolean cancelled = new AtomicBoolean();
        Runnable ring = () -> {
            if (!cancelled.get()) {
                action.run();
            }
        };
        loop.schedule(delayNs, () -> runOrKeep(ring, dueTimers));
        return () -> cancelled.set(true);
    }

    @Override
    public void wakeup() {
        loop.wakeup();
    }

    private void runOrKeep(Runnable action, ArrayDeque<Runnable> kept) {
        if (paused) {
            kept.add(action);
        } else {
            action.run();
        }
    }

    private final class PausableTask implements Task {
        private final Task task;

        PausableTask(Task task) {
            this.task = task;
        }

        @Override
        public int poll(long nowNs) {
            return paused ? 0 : task.poll(nowNs);
        }

        @Override
        public int settle(long nowNs) {
            return paused ? 0 : task.settle(nowNs);
        }

        @Override
        public int flush(long nowNs) {
            return paused ? 0 : task.flush(nowNs);
        }

        @Override
        public long nextDeadlineNs() {
            return paused ? NEVER : task.nextDeadlineNs();
        }
    }
}
