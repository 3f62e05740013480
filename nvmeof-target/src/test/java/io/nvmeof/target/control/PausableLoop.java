package io.nvmeof.target.control;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicBoolean;

/** A loop whose timers and actions can stand still. It resumes with its timers, before it has read any socket. */
final class PausableLoop implements Loop {
    /** How far the precise clock is ahead of the turn's start. */
    static final long TURN_NS = 700;

    private final Loop loop;
    private final ArrayDeque<Runnable> dueTimers = new ArrayDeque<>();
    private final ArrayDeque<Runnable> actions = new ArrayDeque<>();
    private boolean paused;

    PausableLoop(Loop loop) {
        this.loop = loop;
    }

    void pause() {
        paused = true;
    }

    void resume() {
        paused = false;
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
        loop.add(task);
    }

    @Override
    public void remove(Task task) {
        loop.remove(task);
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
}
