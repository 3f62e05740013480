package io.nvmeof.rdma.congestion;

import static java.util.Objects.requireNonNull;

import java.util.IdentityHashMap;
import java.util.List;

/** HPCC's sender. It reacts to every echo, but always from a reference rate that moves only once in a round trip. */
final class HpccLimit implements RateLimit {
    private static final double NS_PER_SECOND = 1e9;

    private final Hpcc settings;
    private final double baseNs;

    /** By port and not by place in the path, since a flow's packets may take several paths. */
    private final IdentityHashMap<Object, Probe.Hop> lastReadings = new IdentityHashMap<>(0);

    private double rate;
    private double referenceRate;

    /** U: what the busiest link has in flight, over what it holds with no queue. */
    private double load = 1;

    private int stage;
    private long referenceNs;

    HpccLimit(Hpcc settings) {
        this.settings = settings;
        baseNs = (double) settings.baseRoundTrip().toNanos();
        rate = (double) settings.lineBitsPerSecond();
        referenceRate = rate;
    }

    @Override
    public void onEcho(Probe probe, long nowNs) {
        if (lastReadings.isEmpty()) {
            referenceNs = nowNs;
        }
        if (!measure(requireNonNull(probe.hops()))) {
            return;
        }
        boolean scales = load >= settings.utilization() || stage >= settings.maxStage();
        double scaled = scales ? referenceRate * settings.utilization() / load : referenceRate;
        rate = Math.clamp(scaled + settings.additiveBitsPerSecond(), (double) settings.minBitsPerSecond(), (double)
                settings.lineBitsPerSecond());
        if (probe.sentNs() >= referenceNs) {
            referenceNs = nowNs;
            referenceRate = rate;
            stage = scales ? 0 : stage + 1;
        }
    }

    /** Returns false if no port has been read twice. */
    private boolean measure(List<Probe.Hop> hops) {
        double highest = 0;
        double spanNs = 0;
        for (Probe.Hop hop : hops) {
            Probe.Hop last = lastReadings.put(hop.port(), hop);
            if (last == null || hop.timeNs() <= last.timeNs()) {
                continue;
            }
            double elapsedNs = (double) (hop.timeNs() - last.timeNs());
            // The lesser of two queues, so that one burst does not count as a standing queue.
            double bytesPerNs = (hop.sentBytes() - last.sentBytes()) / elapsedNs
                    + Math.min(hop.queueBytes(), last.queueBytes()) / baseNs;
            double hopLoad = bytesPerNs * Byte.SIZE * NS_PER_SECOND / hop.bitsPerSecond();
            if (hopLoad > highest) {
                highest = hopLoad;
                spanNs = elapsedNs;
            }
        }
        load += (highest - load) * Math.min(1, spanNs / baseNs);
        return spanNs > 0;
    }

    @Override
    public double windowBytes() {
        return rate / Byte.SIZE * baseNs / NS_PER_SECOND;
    }

    @Override
    public void onNotification(long nowNs) {}

    @Override
    public void onSent(long bytes, long nowNs) {}

    @Override
    public double bitsPerSecond(long nowNs) {
        return rate;
    }
}
