package io.nvmeof.target.endurance;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Assertions for the drivers, which run from scripts without a test framework. */
final class Check {
    /** Only a hang takes this long, however busy the machine is. */
    static final Duration PATIENCE = Duration.ofMinutes(3);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    /** The body of a driver. */
    interface Run {
        void run() throws Exception;
    }

    private Check() {}

    /** Ends the JVM and its children with the run, or at the first failure on any thread. */
    static void main(Run run) {
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        Thread.setDefaultUncaughtExceptionHandler((_, failure) -> fail(failure));
        try {
            run.run();
        } catch (Exception failure) {
            fail(failure);
        }
        System.exit(0);
    }

    static Thread inBackground(Run run) {
        return Thread.ofPlatform().daemon().start(() -> {
            try {
                run.run();
            } catch (Exception failure) {
                fail(failure);
            }
        });
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the drivers' class path.
    static void that(boolean holds, String complaint, Object... arguments) {
        if (!holds) {
            throw new AssertionError(complaint.formatted(arguments));
        }
    }

    static void eventually(String what, Callable<Boolean> condition) throws Exception {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            that(System.nanoTime() - deadlineNs < 0, "gave up waiting until %s", what);
            Thread.sleep(POLL_INTERVAL);
        }
    }

    @SuppressWarnings("CatchAndPrintStackTrace")
    private static void fail(Throwable failure) {
        failure.printStackTrace();
        System.exit(1);
    }
}
