package io.nvmeof.target.host.perf;

import java.time.Duration;
import java.util.Locale;

/**
 * What a {@link LoadGenerator} does. Whatever writes destroys the data in its range.
 *
 * @param ioBytes the size of each command
 * @param depth how many commands each of the controller's I/O queues keeps outstanding
 * @param rangeBytes how much to use from the offset on, or {@link #WHOLE_NAMESPACE}
 * @param maxCommands ends the measurement early, which a link that takes no time needs in virtual time
 * @param seed decides the addresses, and which commands write
 * @param fill whether to write the whole range first
 */
public record Workload(
        Mode mode,
        int ioBytes,
        int depth,
        long offsetBytes,
        long rangeBytes,
        Duration warmUp,
        Duration duration,
        long maxCommands,
        long seed,
        boolean fill,
        boolean verify) {

    /** As a range: all that follows the offset, or as much of it as can be verified. */
    public static final long WHOLE_NAMESPACE = 0;

    /** The ways to choose commands, under fio's names. */
    public enum Mode {
        READ,
        WRITE,
        RANDREAD,
        RANDWRITE,
        /** Half reads and half writes. */
        RANDRW;

        boolean isRandom() {
            return this != READ && this != WRITE;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public Workload {
        if (ioBytes <= 0 || depth <= 0 || maxCommands <= 0 || !duration.isPositive()) {
            throw new IllegalArgumentException("the size, depth and length of a workload must be more than zero");
        }
        if (offsetBytes < 0 || rangeBytes < 0 || warmUp.isNegative()) {
            throw new IllegalArgumentException("the offset, range and warm-up of a workload cannot be negative");
        }
    }

    /** Covers the whole namespace, with seed 1 and no warm-up, fill or verification. */
    public static Workload of(Mode mode, int ioBytes, int depth, Duration duration) {
        return new Workload(
                mode, ioBytes, depth, 0, WHOLE_NAMESPACE, Duration.ZERO, duration, Long.MAX_VALUE, 1, false, false);
    }

    public Workload withDepth(int commands) {
        return new Workload(
                mode, ioBytes, commands, offsetBytes, rangeBytes, warmUp, duration, maxCommands, seed, fill, verify);
    }

    public Workload withRange(long offset, long range) {
        return new Workload(mode, ioBytes, depth, offset, range, warmUp, duration, maxCommands, seed, fill, verify);
    }

    public Workload withWarmUp(Duration time) {
        return new Workload(
                mode, ioBytes, depth, offsetBytes, rangeBytes, time, duration, maxCommands, seed, fill, verify);
    }

    public Workload withMaxCommands(long count) {
        return new Workload(mode, ioBytes, depth, offsetBytes, rangeBytes, warmUp, duration, count, seed, fill, verify);
    }

    public Workload withSeed(long value) {
        return new Workload(
                mode, ioBytes, depth, offsetBytes, rangeBytes, warmUp, duration, maxCommands, value, fill, verify);
    }

    public Workload withFill(boolean on) {
        return new Workload(
                mode, ioBytes, depth, offsetBytes, rangeBytes, warmUp, duration, maxCommands, seed, on, verify);
    }

    public Workload withVerify(boolean on) {
        return new Workload(
                mode, ioBytes, depth, offsetBytes, rangeBytes, warmUp, duration, maxCommands, seed, fill, on);
    }

    public boolean writes() {
        return fill || (mode != Mode.READ && mode != Mode.RANDREAD);
    }
}
