package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.lab.report.Results;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * Rounds of a collective, in which each buffer is cut into one part for each of the N hosts. In an all-to-all, a host
 * sends every other its part at once. In a ring all-reduce it sends 2(N - 1) parts to the next host, each as soon as
 * the one before has come from the previous host.
 */
final class CollectiveRun extends TrafficRun {
    private final TrafficJob.Collective collective;
    private final boolean isRing;
    private final long partBytes;

    /** How many parts each host sends in a round, and so receives. */
    private final int partsPerHost;

    private final Agenda.Alarm nextRound;
    private final List<Pipe> connections = new ArrayList<>();
    private final int[] receivedParts;
    private int unfinishedHosts;
    private long roundBeganNs;

    CollectiveRun(
            TrafficJob traffic,
            TrafficJob.Collective collective,
            VirtualTime time,
            Topology topology,
            Function<String, Station> stations) {
        super(traffic, time, topology, stations);
        this.collective = collective;
        isRing = collective.kind() == TrafficJob.Kind.ALL_REDUCE;
        partBytes = Math.ceilDiv(collective.sizeBytes(), hosts.size());
        partsPerHost = (isRing ? 2 : 1) * (hosts.size() - 1);
        receivedParts = new int[hosts.size()];
        nextRound = time.agenda().newAlarm(this::beginRound);
    }

    @Override
    void start(long seed) {
        beginRound();
    }

    /** A round that has stalled would otherwise leave no trace in the figures. */
    @Override
    void stop() {
        long ageNs = time.nowNs() - roundBeganNs;
        boolean isSlowest = completionNs.getTotalCount() > 0 && ageNs > completionNs.getMaxValue();
        if (unfinishedHosts > 0 && isSlowest) {
            completionNs.recordValue(ageNs);
        }
        nextRound.cancel();
        disconnect();
    }

    @Override
    double unitBytes() {
        return (double) partBytes * partsPerHost * hosts.size();
    }

    @Override
    public long unevenBytes() {
        return (long) unitBytes();
    }

    @Override
    public boolean isBusy() {
        return false;
    }

    @Override
    public List<String> doubts() {
        return completionNs.getTotalCount() > 0 || hasFailed()
                ? List.of()
                : List.of("no round of " + name() + " fitted into the duration");
    }

    @Override
    Results.Verbs details() {
        double bitsPerHost = (double) partBytes * partsPerHost * Byte.SIZE;
        double busGbps = completionNs.getTotalCount() == 0 ? 0 : bitsPerHost / completionNs.getMean();
        return new Results.Verbs(Spelling.of(collective.kind()), busGbps, List.of());
    }

    private void beginRound() {
        if (connections.isEmpty()) {
            connect();
        }
        roundBeganNs = time.nowNs();
        unfinishedHosts = hosts.size();
        Arrays.fill(receivedParts, 0);
        connections.forEach(Pipe::send);
    }

    /** Each host starts with its neighbour, so that they do not all start with the same one. */
    private void connect() {
        int farthest = isRing ? 1 : hosts.size() - 1;
        for (int distance = 1; distance <= farthest; distance++) {
            for (int from = 0; from < hosts.size(); from++) {
                int to = (from + distance) % hosts.size();
                connections.add(connect(hosts.get(from), hosts.get(to), partBytes, new Inlet(to)));
            }
        }
    }

    private void disconnect() {
        unfinishedHosts = 0;
        connections.forEach(this::close);
        connections.clear();
    }

    private void endRound() {
        if (isMeasured(roundBeganNs)) {
            completionNs.recordValue(time.nowNs() - roundBeganNs);
        }
        nextRound.setFor(time.nowNs() + collective.gapNs());
    }

    /** A connection into one host. */
    private final class Inlet implements Pipe.Listener {
        private final int host;

        Inlet(int host) {
            this.host = host;
        }

        @Override
        public void onReceived() {
            if (++receivedParts[host] < partsPerHost) {
                if (isRing) {
                    connections.get(host).send();
                }
            } else if (--unfinishedHosts == 0) {
                endRound();
            }
        }

        /** The job starts over, with new connections. */
        @Override
        public void onFailure(String cause) {
            countError(cause);
            disconnect();
            nextRound.setFor(time.nowNs() + collective.gapNs());
        }
    }
}
