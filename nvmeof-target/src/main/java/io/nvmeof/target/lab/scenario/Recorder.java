package io.nvmeof.target.lab.scenario;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.fabric.Fabric;
import io.nvmeof.rdma.fabric.Meter;
import io.nvmeof.rdma.fabric.QueueDepths;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.lab.report.Results;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/** Reads the fabric's meters and the devices' counters while a variant runs. */
final class Recorder {
    static final int SAMPLES = 100;

    private static final double MEDIAN = 0.5;
    private static final double P99 = 0.99;

    /** A port's meter at one moment. */
    private record Reading(long wireBytes, long pauses, long resumes, long pausedNs, long marks, long drops) {
        static Reading of(Fabric.CableEnd outlet) {
            Meter meter = outlet.meter();
            return new Reading(
                    meter.wireBytes(),
                    meter.pausesSent(),
                    meter.resumesSent(),
                    meter.pausedNs(),
                    meter.marks(),
                    meter.drops());
        }
    }

    private final List<Fabric.CableEnd> outlets;
    private final List<Counters> counters;
    private final Results.Totals atStart;
    private final Results.Series series;

    /** Each port's deepest queue since the warm-up. */
    private final long[] peakQueueBytes;

    private List<Reading> readingsAfterWarmUp = List.of();
    private Results.Totals afterWarmUp;
    private Results.Totals atLastSample;
    private long intervalPeakBytes;

    /** Starts to record. What it took to connect is left out. */
    Recorder(Fabric fabric, List<Counters> counters, long runNs) {
        this.counters = counters;
        outlets = fabric.cableEnds();
        peakQueueBytes = new long[outlets.size()];
        series = new Results.Series(
                (double) runNs / SAMPLES, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        outlets.forEach(outlet -> outlet.meter().takePeakQueueBytes());
        atStart = read();
        afterWarmUp = atStart;
        atLastSample = atStart;
    }

    void endWarmUp() {
        collectPeaks();
        Arrays.fill(peakQueueBytes, 0);
        outlets.forEach(outlet -> outlet.meter().takeQueueDepths());
        afterWarmUp = read();
        readingsAfterWarmUp = outlets.stream().map(Reading::of).toList();
    }

    void sample() {
        collectPeaks();
        Results.Totals interval = since(atLastSample);
        series.peakQueueBytes().add(intervalPeakBytes);
        series.pausedNs().add(interval.pausedNs());
        series.marks().add(interval.marks());
        series.drops().add(interval.drops());
        atLastSample = read();
        intervalPeakBytes = 0;
    }

    Results.Series series() {
        return series;
    }

    Results.Totals totals() {
        return since(afterWarmUp);
    }

    Results.Totals totalsWithWarmUp() {
        return since(atStart);
    }

    List<Results.Direction> links(long measuredNs) {
        List<Results.Direction> links = new ArrayList<>();
        for (int i = 0; i < outlets.size(); i++) {
            Fabric.CableEnd outlet = outlets.get(i);
            Reading before = readingsAfterWarmUp.get(i);
            Reading now = Reading.of(outlet);
            QueueDepths depths = outlet.meter().takeQueueDepths();
            double busyNs =
                    (now.wireBytes() - before.wireBytes()) * outlet.cable().nsPerByte();
            links.add(new Results.Direction(
                    outlet.from(),
                    outlet.to(),
                    // A frame counts whole when it starts, so the last one can reach past the end.
                    Math.min(1, busyNs / measuredNs),
                    depths.meanBytes(),
                    depths.bytesAt(MEDIAN),
                    depths.bytesAt(P99),
                    peakQueueBytes[i],
                    now.pauses() - before.pauses(),
                    now.resumes() - before.resumes(),
                    now.pausedNs() - before.pausedNs(),
                    now.marks() - before.marks(),
                    now.drops() - before.drops()));
        }
        return links;
    }

    private void collectPeaks() {
        for (int i = 0; i < outlets.size(); i++) {
            long peakBytes = outlets.get(i).meter().takePeakQueueBytes();
            peakQueueBytes[i] = Math.max(peakQueueBytes[i], peakBytes);
            intervalPeakBytes = Math.max(intervalPeakBytes, peakBytes);
        }
    }

    private Results.Totals read() {
        List<Meter> dropping = outlets.stream()
                .map(Fabric.CableEnd::meter)
                .filter(meter -> meter.drops() > 0)
                .toList();
        Map<String, Long> causes = new TreeMap<>();
        for (DropCause cause : DropCause.values()) {
            causes.put(
                    Spelling.of(cause),
                    dropping.stream().mapToLong(meter -> meter.drops(cause)).sum());
        }
        return new Results.Totals(
                sum(Meter::drops),
                causes,
                sum(Meter::marks),
                sum(Meter::pauseFrames),
                sum(Meter::pausesSent),
                sum(Meter::resumesSent),
                sum(Meter::pausedNs),
                count(Counter.CNPS_SENT),
                count(Counter.PACKETS_RETRANSMITTED),
                count(Counter.ACK_TIMEOUTS));
    }

    private Results.Totals since(Results.Totals before) {
        Results.Totals now = read();
        Map<String, Long> causes = new TreeMap<>(now.dropsByCause());
        before.dropsByCause().forEach((cause, drops) -> causes.merge(cause, -drops, Long::sum));
        causes.values().removeIf(drops -> drops == 0);
        return new Results.Totals(
                now.drops() - before.drops(),
                causes,
                now.marks() - before.marks(),
                now.pauseFrames() - before.pauseFrames(),
                now.pauses() - before.pauses(),
                now.resumes() - before.resumes(),
                now.pausedNs() - before.pausedNs(),
                now.cnps() - before.cnps(),
                now.retransmittedPackets() - before.retransmittedPackets(),
                now.timeouts() - before.timeouts());
    }

    private long sum(ToLongFunction<Meter> figure) {
        long sum = 0;
        for (Fabric.CableEnd outlet : outlets) {
            sum += figure.applyAsLong(outlet.meter());
        }
        return sum;
    }

    private long count(Counter counter) {
        return counters.stream().mapToLong(device -> device.get(counter)).sum();
    }
}
