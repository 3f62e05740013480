package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.lab.report.Results;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.agrona.collections.Object2IntHashMap;

/**
 * Flows that start as a Poisson process at each host, to receivers that are picked at random. Each has queue pairs of
 * its own, and so its own route and rate. It ends when its sender has the last ACK.
 */
final class OpenLoopRun extends TrafficRun {
    /** The load does not let up when the fabric cannot carry it, so these bound what piles up. */
    static final int MAX_OPEN_FLOWS = 32_768;

    static final int MAX_OPEN_FLOWS_AT_HOST = 1024;

    private final TrafficJob.OpenLoop shape;
    private final List<Station> receivers;
    private final List<Source> sources;
    private final IdlePaths idlePaths;
    private final Slowdowns slowdowns = new Slowdowns();
    private final Object2IntHashMap<String> openFlowsAt = new Object2IntHashMap<>(0);
    private RandomGenerator random = new SplittableRandom(0);
    private int openFlows;

    OpenLoopRun(
            TrafficJob traffic,
            TrafficJob.OpenLoop shape,
            VirtualTime time,
            Topology topology,
            Function<String, Station> stations) {
        super(traffic, time, topology, stations);
        this.shape = shape;
        receivers = traffic.receivers().stream().map(stations).toList();
        sources = hosts.stream().map(Source::new).toList();
        idlePaths = new IdlePaths(topology);
    }

    @Override
    void start(long seed) {
        random = new SplittableRandom(seed);
        sources.forEach(Source::awaitNext);
    }

    /** The flows that are open go on to their ends. */
    @Override
    void stop() {
        sources.forEach(source -> source.alarm.cancel());
    }

    @Override
    double unitBytes() {
        return shape.sizes().meanBytes();
    }

    /** Four standard deviations of what chance offers in the whole run, at the least. */
    @Override
    public long unevenBytes() {
        return (long) (4 * Math.sqrt((double) arrivedBytes() * shape.sizes().maxBytes() / 2));
    }

    @Override
    public boolean isBusy() {
        return openFlows > 0;
    }

    @Override
    Results.Verbs details() {
        return new Results.Verbs(Spelling.of(shape.kind()), 0, slowdowns.summarize());
    }

    /** One host's arrivals. */
    private final class Source {
        private final Station host;
        private final double meanGapNs;
        private final Agenda.Alarm alarm = time.agenda().newAlarm(this::onArrival);

        Source(Station host) {
            this.host = host;
            meanGapNs = unitBytes() * topology.cableOf(host.name).nsPerByte() / shape.load();
        }

        void awaitNext() {
            alarm.setFor(time.nowNs() + Math.round(meanGapNs * random.nextExponential()));
        }

        private void onArrival() {
            Station receiver;
            do {
                receiver = receivers.get(random.nextInt(receivers.size()));
            } while (receiver.equals(host));
            long bytes = shape.sizes().draw(random);
            int busier = Math.max(openFlowsAt.getValue(host.name), openFlowsAt.getValue(receiver.name));
            if (openFlows < MAX_OPEN_FLOWS && busier < MAX_OPEN_FLOWS_AT_HOST) {
                new Flow(host, receiver, bytes).open();
            } else {
                countError(host.name + " to " + receiver.name + ": too many flows were open; lower the load");
            }
            awaitNext();
        }
    }

    private final class Flow implements Pipe.Listener {
        private final Station from;
        private final Station to;
        private final long sizeBytes;
        private final long beganNs = time.nowNs();
        private final Pipe connection;

        Flow(Station from, Station to, long sizeBytes) {
            this.from = from;
            this.to = to;
            this.sizeBytes = sizeBytes;
            connection = connect(from, to, sizeBytes, this);
        }

        void open() {
            count(1);
            connection.send();
        }

        @Override
        public void onAcknowledged() {
            if (isMeasured(beganNs)) {
                long tookNs = time.nowNs() - beganNs;
                completionNs.recordValue(tookNs);
                slowdowns.record(sizeBytes, tookNs / idlePaths.flowNs(from.name, to.name, sizeBytes));
            }
            close();
        }

        @Override
        public void onFailure(String cause) {
            countError(cause);
            close();
        }

        private void close() {
            count(-1);
            OpenLoopRun.this.close(connection);
        }

        private void count(int change) {
            openFlows += change;
            for (Station end : List.of(from, to)) {
                openFlowsAt.compute(end.name, (String _, int open) -> open + change);
            }
        }
    }
}
