package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.loop.Task;

/**
 * Resends after about two round trips, on a connection that has just lost a packet. A responder reports a gap only
 * once, so a lost NAK, a lost resend or a lost last packet would otherwise wait for the {@link RetransmitTimer}. That
 * has a long floor, since silence more often means a slow peer. Here each proven loss earns a few early resends, and
 * so a peer that is merely slow gets none.
 */
final class EarlyResend {
    private static final int RESENDS_PER_LOSS = 4;
    private static final int ROUND_TRIPS = 2;
    private static final long NONE = -1;

    private final RetransmitTimer timer;
    private final Scheduler.Alarm alarm;
    private final int resendsPerLoss;
    private int resendsLeft;

    /** The newest packet that has asked for an answer. Without one in flight, silence means nothing. */
    private long askingSequence = NONE;

    EarlyResend(boolean enabled, RetransmitTimer timer, Scheduler.Alarm alarm) {
        this.timer = timer;
        this.alarm = alarm;
        resendsPerLoss = enabled ? RESENDS_PER_LOSS : 0;
    }

    /** Either end has seen a gap. */
    void onLoss() {
        resendsLeft = resendsPerLoss;
    }

    void onAsked(long sequence, long nowNs) {
        askingSequence = sequence;
        if (!alarm.isSet()) {
            restart(nowNs);
        }
    }

    void onProgress(long unacknowledged, long nowNs) {
        if (askingSequence < unacknowledged) {
            stop();
        } else {
            restart(nowNs);
        }
    }

    void onExpiry() {
        resendsLeft--;
    }

    void stop() {
        askingSequence = NONE;
        alarm.set(Task.NEVER);
    }

    private void restart(long nowNs) {
        if (resendsLeft == 0) {
            return;
        }
        // Twice as long each time, in case the path has only become slower.
        long waitNs = (ROUND_TRIPS * timer.roundTripBoundNs()) << (resendsPerLoss - resendsLeft);
        alarm.set(waitNs > 0 && waitNs < timer.timeoutNs() ? nowNs + waitNs : Task.NEVER);
    }
}
