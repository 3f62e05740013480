package io.nvmeof.target.server.queue;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * How long one reactor's I/O commands take, and how its commands fail. Only that reactor counts; any thread may read.
 * A turn's responses leave together at its end, so one reading of the clock times them all.
 */
public final class CommandMeter {
    public static final int LATENCY_BUCKETS = 24;

    /** Every status code of every type. */
    public static final int STATUS_COUNT = 1 << 11;

    private static final int FIRST_BUCKET_SHIFT = 12;
    private static final int BATCH_COMMANDS = 256;

    private final AtomicLongArray latencies = new AtomicLongArray(LATENCY_BUCKETS);
    private final AtomicLongArray failures = new AtomicLongArray(STATUS_COUNT);
    private final AtomicLong totalNs = new AtomicLong();
    private final Loop loop;

    /** When the commands arrived that have been answered, but not yet timed. */
    private final long[] arrivalsNs = new long[BATCH_COMMANDS];

    private int untimed;

    /** Adds itself to the loop. */
    CommandMeter(Loop loop) {
        this.loop = loop;
        loop.add(new Turn());
    }

    /** The times in a bucket are below this. Each is twice the one before, and the last bucket has no bound. */
    public static long bucketBoundNs(int bucket) {
        return 1L << (FIRST_BUCKET_SHIFT + bucket);
    }

    public long commandsIn(int bucket) {
        return latencies.getOpaque(bucket);
    }

    public long totalLatencyNs() {
        return totalNs.getOpaque();
    }

    /** The commands, admin and I/O, that failed with this status code and type. */
    public long failuresWith(int status) {
        return failures.getOpaque(status);
    }

    void onAnswered(long arrivedNs) {
        arrivalsNs[untimed++] = arrivedNs;
        if (untimed == arrivalsNs.length) {
            timeAnswered();
        }
    }

    private void timeAnswered() {
        if (untimed == 0) {
            return;
        }
        long nowNs = loop.preciseNowNs();
        for (int i = 0; i < untimed; i++) {
            countLatency(nowNs - arrivalsNs[i]);
        }
        untimed = 0;
    }

    private void countLatency(long elapsedNs) {
        int bucket =
                Math.min(Long.SIZE - Long.numberOfLeadingZeros(elapsedNs >>> FIRST_BUCKET_SHIFT), LATENCY_BUCKETS - 1);
        latencies.setOpaque(bucket, latencies.getPlain(bucket) + 1);
        totalNs.setOpaque(totalNs.getPlain() + elapsedNs);
    }

    void countFailure(int status) {
        int index = status & (STATUS_COUNT - 1);
        failures.setOpaque(index, failures.getPlain(index) + 1);
    }

    private final class Turn implements Task {
        @Override
        public int poll(long nowNs) {
            return 0;
        }

        /** Before the transports send, so that a host which has its response finds it counted. */
        @Override
        public int settle(long nowNs) {
            timeAnswered();
            return 0;
        }

        /** For commands that a transport started while it sent. */
        @Override
        public int flush(long nowNs) {
            timeAnswered();
            return 0;
        }
    }
}
