package io.nvmeof.rdma.link;

import io.nvmeof.rdma.congestion.Probe;
import org.jspecify.annotations.Nullable;

/** What travels with a frame in simulation, and has no place in RoCE's headers. See {@link Link#carriesAnnexes}. */
public sealed interface Annex {
    /** How much longer it makes its frame. */
    int wireBytes();

    /**
     * On a request or a READ response.
     *
     * @param probe to be echoed
     * @param selective whether its sender repeats only what is missing
     */
    record Data(@Nullable Probe probe, boolean selective) implements Annex {
        @Override
        public int wireBytes() {
            return probe == null ? 0 : probe.wireBytes();
        }
    }

    /** On an ACK that confirms nothing, and only brings a probe back. */
    record Echo(Probe probe) implements Annex {
        @Override
        public int wireBytes() {
            return probe.wireBytes();
        }
    }

    /** On a NAK for a gap: the PSN of a request that came early, and is kept. */
    record Held(int psn) implements Annex {
        @Override
        public int wireBytes() {
            return Integer.BYTES;
        }
    }
}
