package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.Timer;
import java.util.ArrayList;
import java.util.List;

/** A loop whose tasks can be kept from running while its clock goes on. */
final class StoppableLoop implements Loop {
    private final List<Task> tasks = new ArrayList<>();
    private final Loop inner;

    StoppableLoop(Loop inner) {
        this.inner = inner;
    }

    void stop() {
        tasks.forEach(inner::remove);
    }

    void resume() {
        tasks.forEach(inner::add);
    }

    @Override
    public long nowNs() {
        return inner.nowNs();
    }

    @Override
    public void add(Task task) {
        tasks.add(task);
        inner.add(task);
    }

    @Override
    public void remove(Task task) {
        tasks.remove(task);
        inner.remove(task);
    }

    @Override
    public void execute(Runnable action) {
        inner.execute(action);
    }

    @Override
    public Timer schedule(long delayNs, Runnable action) {
        return inner.schedule(delayNs, action);
    }

    @Override
    public void wakeup() {
        inner.wakeup();
    }
}
