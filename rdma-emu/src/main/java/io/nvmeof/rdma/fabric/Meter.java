package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.link.cable.DropCause;

/** What one port has done since it was made. A frame that a switch refuses counts at the port it was bound for. */
public final class Meter {
    private final long[] drops = new long[DropCause.values().length];
    private final PauseTimers pauses;
    private final EgressQueues queues;
    private QueueDepths depths = new QueueDepths();
    private long frames;
    long wireBytes;
    long marks;
    long pauseFrames;
    long pausesSent;
    long totalDrops;

    Meter(PauseTimers pauses, EgressQueues queues) {
        this.pauses = pauses;
        this.queues = queues;
    }

    /** The packets sent, without pause frames. */
    public long frames() {
        return frames;
    }

    /** Everything sent, with preambles and gaps. */
    public long wireBytes() {
        return wireBytes;
    }

    public long marks() {
        return marks;
    }

    /** The PFC frames sent, both XOFF and XON. */
    public long pauseFrames() {
        return pauseFrames;
    }

    /** The PFC frames sent that hold back a priority (XOFF), renewals included. */
    public long pausesSent() {
        return pausesSent;
    }

    /** The PFC frames sent that only let the other end go on (XON). */
    public long resumesSent() {
        return pauseFrames - pausesSent;
    }

    /** Whether the other end has at least one priority paused here now. */
    public boolean isPaused() {
        return pauses.pausedPriorities() != 0;
    }

    /** For how long the other end has had at least one priority paused here. */
    public long pausedNs() {
        return pauses.pausedNs();
    }

    public long drops() {
        return totalDrops;
    }

    @SuppressWarnings("EnumOrdinal") // an array index that never leaves this class
    public long drops(DropCause cause) {
        return drops[cause.ordinal()];
    }

    /** What waits here now, at all priorities together. */
    public long queueBytes() {
        return queues.totalBytes();
    }

    /** The queues, at all priorities together, that packets have left behind them since the last call. */
    public QueueDepths takeQueueDepths() {
        QueueDepths taken = depths;
        depths = new QueueDepths();
        return taken;
    }

    /** The most that has waited here, at all priorities together, since the last call. */
    public long takePeakQueueBytes() {
        return queues.takePeakBytes();
    }

    /** A packet has left the queues for the wire. */
    void countDeparture() {
        frames++;
        depths.add(queues.totalBytes());
    }

    @SuppressWarnings("EnumOrdinal")
    void countDrop(DropCause cause) {
        drops[cause.ordinal()]++;
        totalDrops++;
    }
}
