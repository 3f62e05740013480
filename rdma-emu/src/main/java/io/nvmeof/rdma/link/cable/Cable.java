package io.nvmeof.rdma.link.cable;

import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the two directions of a cable share: its faults, and the dice that decide them. */
public final class Cable {
    private static final long NOT_STARTED = Long.MAX_VALUE;
    private static final int MAX_DELAY_FACTOR = 4;

    private final CableSpec spec;
    private final RandomGenerator random;
    private final CableFaults.Flap[] flaps;
    private final List<CableFaults.Loss> pendingLosses;

    /** The logarithm of the chance that a byte arrives intact. */
    private final double logOfByteSurvival;

    /** Saves most frames from looking at any of the above. */
    private final boolean faultless;

    private long originNs = NOT_STARTED;
    private boolean down;

    public Cable(CableSpec spec, RandomGenerator random) {
        this.spec = spec;
        this.random = random;
        faultless = spec.faults().equals(CableFaults.NONE);
        flaps = spec.faults().flaps().toArray(CableFaults.Flap[]::new);
        pendingLosses = new ArrayList<>(spec.faults().losses());
        logOfByteSurvival = spec.faults().fec().logOfByteSurvival(spec.faults().bitErrorRate());
    }

    public CableSpec spec() {
        return spec;
    }

    public RandomGenerator random() {
        return random;
    }

    public void startFaults(long nowNs) {
        originNs = nowNs;
    }

    /** Takes the cable down by hand, or lets it come up again. */
    public void setDown(boolean isDown) {
        down = isDown;
    }

    public boolean isUp(long nowNs) {
        if (faultless) {
            return !down;
        }
        for (CableFaults.Flap flap : flaps) {
            if (flap.covers(nowNs - originNs)) {
                return false;
            }
        }
        return !down;
    }

    /** Throws no dice for what cannot happen, so that a fault that is off leaves a seeded run as it is. */
    public boolean happens(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    long pickDelayNs() {
        long delayNs = spec.delayNs() + (spec.jitterNs() == 0 ? 0 : random.nextLong(spec.jitterNs() + 1));
        boolean late = delayNs > 0 && happens(spec.faults().reorderingRate());
        return late ? random.nextLong(delayNs, MAX_DELAY_FACTOR * delayNs) : delayNs;
    }

    /** What becomes of a frame that sets out now: null if it gets through. */
    @Nullable
    DropCause pickFate(int frameBytes, long nowNs) {
        if (originNs == NOT_STARTED) {
            return null;
        }
        if (!isUp(nowNs)) {
            return DropCause.LINK_DOWN;
        }
        if (faultless) {
            return null;
        }
        if (logOfByteSurvival < 0 && random.nextDouble() >= StrictMath.exp(logOfSurvival(frameBytes))) {
            return DropCause.BIT_ERROR;
        }
        boolean lost = isChosen(frameBytes, nowNs) || happens(spec.faults().lossRate());
        return lost ? DropCause.CABLE_LOSS : null;
    }

    /** The logarithm of the chance that bit errors spare a frame. */
    double logOfSurvival(int frameBytes) {
        return spec.faults().fec().exposedBytes(frameBytes) * logOfByteSurvival;
    }

    private boolean isChosen(int frameBytes, long nowNs) {
        for (int i = 0; i < pendingLosses.size(); i++) {
            if (pendingLosses.get(i).takes(nowNs - originNs, frameBytes)) {
                pendingLosses.remove(i);
                return true;
            }
        }
        return false;
    }
}
