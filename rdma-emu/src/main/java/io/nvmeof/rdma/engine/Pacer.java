package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.congestion.Probe;
import io.nvmeof.rdma.congestion.RateLimit;
import io.nvmeof.rdma.loop.Task;
import java.util.ArrayList;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Spaces a queue pair's data packets while CNPs limit its rate. The rest of the time it only notes, once in a long
 * while, how much has been sent, so that a limit can start from the true rate. A limit that goes by echoes is always in force,
 * and may have a window too.
 */
final class Pacer {
    /** Ethernet's preamble, gap, header and checksum, then IPv4, UDP and the ICRC. */
    private static final int FRAMING_BYTES = 70;

    private static final double NS_PER_SECOND = 1e9;
    private static final long SAMPLE_NS = TimeUnit.MILLISECONDS.toNanos(10);
    /** The limit may rise during a long wait. This also bounds the burst that makes up for waking late. */
    private static final long LONGEST_WAIT_NS = TimeUnit.MILLISECONDS.toNanos(1);

    private final @Nullable CongestionControl control;
    private final Scheduler.Ticket ticket;
    private final Scheduler.Alarm alarm;
    private final double slowBytesPerNs;
    private long sentBytes;
    private long attentionNs;

    private long olderSampleNs;
    private long olderSampleBytes;
    private long newerSampleNs = -2 * SAMPLE_NS;
    private long newerSampleBytes;

    private @Nullable RateLimit limit;
    private long settledNs;
    private long settledBytes;
    private double balanceBytes;
    private long wakeNs;
    private long latenessNs;
    private boolean holding;
    private boolean slow;

    private long echoedBytes;

    /** When a full window lets one more packet through, in case the last ones or their echoes were all lost. */
    private long overrunNs;

    Pacer(DeviceOptions options, int mtuBytes, Scheduler scheduler, Scheduler.Ticket ticket, long nowNs) {
        control = options.congestionControl();
        this.ticket = ticket;
        alarm = scheduler.newAlarm(this::onWake);
        double minTimeoutNs = (double) TimeUnit.NANOSECONDS.convert(options.minRetransmitTimeout());
        slowBytesPerNs = 2.0 * Requester.ACK_INTERVAL_PACKETS * (mtuBytes + FRAMING_BYTES) / minTimeoutNs;
        if (control != null && options.wantsEchoes()) {
            limit = control.newLimit(0, nowNs);
            settledNs = nowNs;
            attentionNs = Long.MIN_VALUE;
        }
    }

    /** Whether a data packet may go now. If not, the queue pair is visited again when one may. */
    boolean admits(long nowNs) {
        return nowNs < attentionNs || attend(nowNs);
    }

    void onSent(int headerAndPayloadBytes) {
        sentBytes += headerAndPayloadBytes + FRAMING_BYTES;
    }

    boolean isHolding() {
        return holding;
    }

    /** Whether the usual run of packets between two ACK requests could outlast the retransmit timeout. */
    boolean isSlow() {
        return slow;
    }

    void onNotification(long nowNs) {
        if (control == null) {
            return;
        }
        if (limit == null || limit.bitsPerSecond(nowNs) == RateLimit.LIFTED) {
            double bytesPerNs = (double) (sentBytes - olderSampleBytes) / Math.max(1, nowNs - olderSampleNs);
            limit = control.newLimit(bytesPerNs * Byte.SIZE * NS_PER_SECOND, nowNs);
            settledNs = nowNs;
            settledBytes = sentBytes;
            balanceBytes = 0;
            attentionNs = Long.MIN_VALUE;
        }
        limit.onNotification(nowNs);
    }

    /** For the packet that has just been counted as sent. Null if the limit has no use for echoes. */
    @Nullable
    Probe newProbe(long nowNs) {
        if (control == null || control.signal() == CongestionControl.Signal.NOTIFICATIONS) {
            return null;
        }
        boolean wantsHops = control.signal() == CongestionControl.Signal.TELEMETRY;
        sentBytes += wantsHops ? Probe.TELEMETRY_BYTES : 0;
        overrunNs = nowNs + LONGEST_WAIT_NS;
        return new Probe(nowNs, sentBytes, wantsHops ? new ArrayList<>() : null);
    }

    void onEcho(Probe probe, long nowNs) {
        if (limit == null) {
            return;
        }
        echoedBytes = Math.max(echoedBytes, probe.sentBytes());
        overrunNs = nowNs + LONGEST_WAIT_NS;
        limit.onEcho(probe, nowNs);
        if (holding) {
            // The wait was for another rate, or for a window that was full.
            holding = false;
            alarm.set(Task.NEVER);
            settle(limit, nowNs);
        }
    }

    void stop() {
        alarm.set(Task.NEVER);
    }

    private boolean attend(long nowNs) {
        sample(nowNs);
        if (limit == null) {
            attentionNs = newerSampleNs + SAMPLE_NS;
        } else if (!holding) {
            settle(limit, nowNs);
        }
        return !holding;
    }

    /** Keeps the older sample one to three periods back, or at the end of the last silence. */
    private void sample(long nowNs) {
        long ageNs = nowNs - newerSampleNs;
        if (ageNs >= SAMPLE_NS) {
            boolean wasSilent = ageNs >= 2 * SAMPLE_NS;
            olderSampleNs = wasSilent ? nowNs : newerSampleNs;
            olderSampleBytes = wasSilent ? sentBytes : newerSampleBytes;
            newerSampleNs = nowNs;
            newerSampleBytes = sentBytes;
        }
    }

    /** Charges for what was sent, credits the time since, and holds the queue pair while it is in debt. */
    private void settle(RateLimit current, long nowNs) {
        long bytes = sentBytes - settledBytes;
        current.onSent(bytes, nowNs);
        double bitsPerSecond = current.bitsPerSecond(nowNs);
        if (bitsPerSecond == RateLimit.LIFTED) {
            limit = null;
            slow = false;
            return;
        }
        double bytesPerNs = bitsPerSecond / Byte.SIZE / NS_PER_SECOND;
        slow = bytesPerNs < slowBytesPerNs;
        // Idling earns nothing, but a real clock wakes late, and that time is made up for.
        balanceBytes = Math.min(balanceBytes - bytes + (nowNs - settledNs) * bytesPerNs, latenessNs * bytesPerNs);
        settledNs = nowNs;
        settledBytes = sentBytes;
        if (balanceBytes < 0) {
            holding = true;
            wakeNs = nowNs + Math.min((long) Math.ceil(-balanceBytes / bytesPerNs), LONGEST_WAIT_NS);
            alarm.set(wakeNs);
        } else if (nowNs < overrunNs && sentBytes - echoedBytes >= current.windowBytes()) {
            holding = true;
            wakeNs = overrunNs;
            alarm.set(wakeNs);
        }
    }

    private void onWake(long nowNs) {
        holding = false;
        // The wait was rounded up by as much as one nanosecond.
        latenessNs = Math.min(nowNs - wakeNs + 1, LONGEST_WAIT_NS);
        ticket.markReady();
    }
}
