package io.nvmeof.target.lab.peer;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Runs steps one after another. Each is given what to call when it has finished. */
final class Steps {
    private final Queue<Consumer<Runnable>> steps = new ArrayDeque<>();

    Steps add(Consumer<Runnable> step) {
        steps.add(step);
        return this;
    }

    /** Adds a step for each index below the count. */
    Steps repeat(int count, BiConsumer<Integer, Runnable> step) {
        IntStream.range(0, count).forEach(index -> add(next -> step.accept(index, next)));
        return this;
    }

    void run(Runnable then) {
        Consumer<Runnable> step = steps.poll();
        if (step == null) {
            then.run();
        } else {
            step.accept(() -> run(then));
        }
    }
}
