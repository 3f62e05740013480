package io.nvmeof.target.server.queue;

import java.util.Arrays;

/** How long one command has spent in each stage. Reused. */
public final class StageTimes {
    public enum Stage {
        WAITING,
        BUFFER,
        FETCH,
        EXECUTE,
        RESPOND
    }

    private static final int STAGE_COUNT = Stage.values().length;

    private final long[] elapsedNs = new long[STAGE_COUNT];
    private Stage current = Stage.WAITING;
    private long enteredNs;

    StageTimes() {}

    @SuppressWarnings("EnumOrdinal") // An EnumMap would box the times.
    public long elapsedNs(Stage stage) {
        return elapsedNs[stage.ordinal()];
    }

    public long totalNs() {
        long totalNs = 0;
        for (long stageNs : elapsedNs) {
            totalNs += stageNs;
        }
        return totalNs;
    }

    void start(long nowNs) {
        Arrays.fill(elapsedNs, 0);
        current = Stage.WAITING;
        enteredNs = nowNs;
    }

    @SuppressWarnings("EnumOrdinal") // An EnumMap would box the times.
    void enter(Stage next, long nowNs) {
        elapsedNs[current.ordinal()] += nowNs - enteredNs;
        current = next;
        enteredNs = nowNs;
    }
}
