package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.verbs.RetryPolicy;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * When to resend and when to give up. Linux asks for ACK timeouts of up to two seconds, far too long to wait for each
 * lost packet. So this resends after the measured round trip and its variation (as in RFC 6298), doubling up to the
 * ACK timeout, and gives up only after the whole time that the connection's retries would have taken. The
 * specification's transport timer is in IBA 9.7.6.1.3.
 */
final class RetransmitTimer {
    private static final long UNTIMED = -1;
    private static final int FIRST_TIMEOUT_FACTOR = 8;
    private static final int MEAN_WEIGHT = 8;
    private static final int VARIATION_WEIGHT = 4;
    private static final int VARIATION_MARGIN = 4;

    private final Scheduler.Alarm alarm;
    private final long minTimeoutNs;
    private final long maxTimeoutNs;
    private final long patienceNs;
    private long timeoutNs;
    private long waitedNs;
    private long meanNs;
    private long variationNs;
    private long timedSequence = UNTIMED;
    private long timedSinceNs;

    RetransmitTimer(RetryPolicy policy, Duration minTimeout, Scheduler.Alarm alarm) {
        this.alarm = alarm;
        maxTimeoutNs = policy.ackTimeoutNs();
        minTimeoutNs = Math.min(TimeUnit.NANOSECONDS.convert(minTimeout), maxTimeoutNs);
        patienceNs = maxTimeoutNs * (policy.retries() + 1);
        timeoutNs = Math.min(minTimeoutNs * FIRST_TIMEOUT_FACTOR, maxTimeoutNs);
    }

    /** A packet is timeable if it asks for an answer and is sent for the first time. */
    void onSent(long sequence, boolean timeable, long nowNs) {
        if (!alarm.isSet()) {
            alarm.set(nowNs + timeoutNs);
        }
        if (timeable && timedSequence == UNTIMED) {
            timedSequence = sequence;
            timedSinceNs = nowNs;
        }
    }

    void onProgress(long unacknowledged, boolean stillInFlight, long nowNs) {
        if (timedSequence != UNTIMED && timedSequence < unacknowledged) {
            timedSequence = UNTIMED;
            measure(nowNs - timedSinceNs);
        } else if (waitedNs > 0) {
            // Under heavy loss measurements are rare, and the timeout must not only ever grow.
            timeoutNs = Math.max(estimateNs(), timeoutNs / 2);
        }
        waitedNs = 0;
        alarm.set(stillInFlight ? nowNs + timeoutNs : Task.NEVER);
    }

    /** An answer could now be to either copy of a packet, so it measures nothing. */
    void onRewind() {
        timedSequence = UNTIMED;
    }

    /** Returns false when patience has run out. It sums the timeouts, so a paused process still retries. */
    boolean onExpiry() {
        waitedNs += timeoutNs;
        timeoutNs = Math.min(timeoutNs * 2, maxTimeoutNs);
        return waitedNs < patienceNs;
    }

    long timeoutNs() {
        return timeoutNs;
    }

    /** What a round trip rarely exceeds. Zero until one has been measured. */
    long roundTripBoundNs() {
        return meanNs + VARIATION_MARGIN * variationNs;
    }

    /** The longest that a process which never stood still can have waited for the answer that it has just got. */
    long longestWaitNs() {
        return waitedNs + timeoutNs;
    }

    /** The peer has answered, though only to ask for a wait. */
    void waitUntil(long resumeNs) {
        waitedNs = 0;
        alarm.set(resumeNs);
    }

    void stop() {
        alarm.cancel();
    }

    private void measure(long roundTripNs) {
        if (meanNs == 0) {
            meanNs = roundTripNs;
            variationNs = roundTripNs / 2;
        } else {
            variationNs += (Math.abs(roundTripNs - meanNs) - variationNs) / VARIATION_WEIGHT;
            meanNs += (roundTripNs - meanNs) / MEAN_WEIGHT;
        }
        timeoutNs = estimateNs();
    }

    private long estimateNs() {
        return Math.clamp(roundTripBoundNs(), minTimeoutNs, maxTimeoutNs);
    }
}
