package io.nvmeof.rdma.engine;

import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.congestion.Dcqcn;
import io.nvmeof.rdma.verbs.SelectiveRepeat;
import java.time.Duration;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link SoftDevice} behaves.
 *
 * @param minRetransmitTimeout a requester resends once the measured round trip suggests a loss, but no sooner than
 *     this and no later than the connection's ACK timeout; a long value leaves only the ACK timeout
 * @param resendsEarlyAfterLoss whether it may resend sooner than that for a while after a packet was really lost
 * @param seed picks queue pair numbers and keys, which should differ between runs unless a test needs them repeated
 * @param congestionControl with null, packets are not ECN-capable, and marks and CNPs are only counted
 * @param selectiveRepeat with null, or with a peer that has none, losses are made up for by go-back-N
 */
public record DeviceOptions(
        Duration minRetransmitTimeout,
        boolean resendsEarlyAfterLoss,
        long seed,
        @Nullable CongestionControl congestionControl,
        @Nullable SelectiveRepeat selectiveRepeat) {
    private static final Duration DEFAULT_MIN_RETRANSMIT_TIMEOUT = Duration.ofMillis(10);

    public DeviceOptions {
        if (!minRetransmitTimeout.isPositive()) {
            throw new IllegalArgumentException("the retransmit timeout must be positive");
        }
    }

    /** The usual options, with a fresh random seed and a ConnectX adapter's DCQCN. */
    public static DeviceOptions defaults() {
        return new DeviceOptions(
                DEFAULT_MIN_RETRANSMIT_TIMEOUT,
                true,
                new SplittableRandom().nextLong(),
                Dcqcn.connectX(Dcqcn.UNKNOWN_LINE_RATE),
                null);
    }

    /** Sets a floor that holds after a loss too. */
    public DeviceOptions withMinRetransmitTimeout(Duration timeout) {
        return new DeviceOptions(timeout, false, seed, congestionControl, selectiveRepeat);
    }

    public DeviceOptions withSeed(long newSeed) {
        return new DeviceOptions(
                minRetransmitTimeout, resendsEarlyAfterLoss, newSeed, congestionControl, selectiveRepeat);
    }

    public DeviceOptions withCongestionControl(@Nullable CongestionControl control) {
        return new DeviceOptions(minRetransmitTimeout, resendsEarlyAfterLoss, seed, control, selectiveRepeat);
    }

    public DeviceOptions withSelectiveRepeat(@Nullable SelectiveRepeat recovery) {
        return new DeviceOptions(minRetransmitTimeout, resendsEarlyAfterLoss, seed, congestionControl, recovery);
    }

    /** Whether it sends what no real adapter would understand. */
    public boolean needsSimulation() {
        return selectiveRepeat != null || wantsEchoes();
    }

    boolean wantsEchoes() {
        return congestionControl != null && congestionControl.signal() != CongestionControl.Signal.NOTIFICATIONS;
    }
}
