package io.nvmeof.rdma.link.cable;

import java.util.List;
import java.util.OptionalLong;

/**
 * What goes wrong on a cable. Times count from when the faults are started.
 *
 * @param bitErrorRate the chance that a bit is flipped, which costs its whole frame unless the FEC corrects it
 * @param lossRate the chance that a frame is lost, whatever its length
 * @param reorderingRate the chance that a frame takes up to four times as long, and so is overtaken
 */
public record CableFaults(
        double bitErrorRate, Fec fec, double lossRate, double reorderingRate, List<Flap> flaps, List<Loss> losses) {
    public static final CableFaults NONE = new CableFaults(0, 0, 0, List.of(), List.of());

    /** The cable is down for a while. That repeats every period, unless the period is zero. */
    public record Flap(long atNs, long downNs, long periodNs) {
        public boolean covers(long timeNs) {
            long sinceNs = timeNs - atNs;
            return sinceNs >= 0 && (periodNs == 0 ? sinceNs : sinceNs % periodNs) < downNs;
        }

        /** The first time after this one at which it goes down or comes back. */
        public OptionalLong nextChangeNs(long timeNs) {
            if (timeNs < atNs) {
                return OptionalLong.of(atNs);
            }
            long lastStartNs = periodNs == 0 ? atNs : timeNs - (timeNs - atNs) % periodNs;
            if (covers(timeNs)) {
                return OptionalLong.of(lastStartNs + downNs);
            }
            return periodNs == 0 ? OptionalLong.empty() : OptionalLong.of(lastStartNs + periodNs);
        }
    }

    /** One frame is lost: the first from this time on whose length is within these bounds. */
    public record Loss(long atNs, int minFrameBytes, int maxFrameBytes) {
        boolean takes(long timeNs, int frameBytes) {
            return timeNs >= atNs && frameBytes >= minFrameBytes && frameBytes <= maxFrameBytes;
        }
    }

    public CableFaults {
        flaps = List.copyOf(flaps);
        losses = List.copyOf(losses);
    }

    /** On a cable without FEC. */
    public CableFaults(
            double bitErrorRate, double lossRate, double reorderingRate, List<Flap> flaps, List<Loss> losses) {
        this(bitErrorRate, Fec.NONE, lossRate, reorderingRate, flaps, losses);
    }
}
