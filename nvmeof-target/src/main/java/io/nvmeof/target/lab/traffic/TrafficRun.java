package io.nvmeof.target.lab.traffic;

import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.lab.report.Figures;
import io.nvmeof.target.lab.report.Results;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import org.HdrHistogram.Histogram;

/** What collectives and flows share: their start and stop, and the figures of what they complete. */
public abstract class TrafficRun implements WorkloadRun {
    static final int HISTOGRAM_DIGITS = 3;

    final TrafficJob traffic;
    final VirtualTime time;
    final Topology topology;
    final List<Station> hosts;

    /** Of the rounds or flows that were measured. */
    final Histogram completionNs = new Histogram(HISTOGRAM_DIGITS);

    private final List<Double> seriesGbps = new ArrayList<>();
    private final Set<Pipe> openPipes = new HashSet<>();
    private boolean running;
    private long measuredFromNs = Long.MAX_VALUE;
    private long measuredNs;

    private long sampledBytes;
    private long bytesOfClosedPipes;
    private long bytesAtStart;
    private long bytesAtStop;
    private long errors;
    private String firstError = "";

    TrafficRun(TrafficJob traffic, VirtualTime time, Topology topology, Function<String, Station> stations) {
        this.traffic = traffic;
        this.time = time;
        this.topology = topology;
        hosts = traffic.hosts().stream().map(stations).toList();
    }

    public static TrafficRun of(
            TrafficJob traffic, VirtualTime time, Topology topology, Function<String, Station> stations) {
        return switch (traffic.shape()) {
            case TrafficJob.Collective collective -> new CollectiveRun(traffic, collective, time, topology, stations);
            case TrafficJob.OpenLoop flows -> new OpenLoopRun(traffic, flows, time, topology, stations);
        };
    }

    abstract void start(long seed);

    abstract void stop();

    /** The mean payload of one round or flow. */
    abstract double unitBytes();

    abstract Results.Verbs details();

    @Override
    public String name() {
        return traffic.name();
    }

    @Override
    public long startNs() {
        return traffic.startNs();
    }

    @Override
    public long stopNs() {
        return traffic.stopNs();
    }

    @Override
    public void schedule(VirtualTime clock, long warmUpNs, RandomGenerator seeds) {
        long fromNs = Math.max(warmUpNs, startNs());
        measuredFromNs = clock.nowNs() + fromNs;
        measuredNs = stopNs() - fromNs;
        long seed = seeds.nextLong();
        clock.schedule(fromNs, () -> bytesAtStart = arrivedBytes());
        clock.schedule(stopNs(), () -> bytesAtStop = arrivedBytes());
        clock.schedule(startNs(), () -> setRunning(true, seed));
        clock.schedule(stopNs(), () -> setRunning(false, seed));
    }

    @Override
    public void setRunning(boolean wanted, RandomGenerator seeds) {
        setRunning(wanted, seeds.nextLong());
    }

    private void setRunning(boolean wanted, long seed) {
        if (wanted && !running) {
            start(seed);
        } else if (running && !wanted) {
            stop();
        }
        running = wanted;
    }

    @Override
    public long arrivedBytes() {
        return bytesOfClosedPipes
                + openPipes.stream().mapToLong(Pipe::arrivedBytes).sum();
    }

    @Override
    public boolean hasFailed() {
        return errors > 0;
    }

    @Override
    public void sample(long intervalNs) {
        long bytes = arrivedBytes();
        seriesGbps.add((double) (bytes - sampledBytes) * Byte.SIZE / intervalNs);
        sampledBytes = bytes;
    }

    @Override
    public Results.Load summarize() {
        double bytesPerSecond = (bytesAtStop - bytesAtStart) * Figures.GIGA / measuredNs;
        return new Results.Load(
                name(),
                bytesPerSecond / unitBytes(),
                bytesPerSecond,
                0,
                Results.Latency.of(completionNs),
                errors,
                firstError,
                List.of(),
                seriesGbps,
                details());
    }

    Pipe connect(Station from, Station to, long messageBytes, Pipe.Listener listener) {
        Pipe pipe = new Pipe(from, to, topology.pathMtu(from.name, to.name), traffic.dscp(), messageBytes, listener);
        openPipes.add(pipe);
        return pipe;
    }

    void close(Pipe pipe) {
        if (openPipes.remove(pipe)) {
            bytesOfClosedPipes += pipe.arrivedBytes();
            pipe.close();
        }
    }

    /** Whether something that began then belongs in the figures. */
    boolean isMeasured(long beganNs) {
        return beganNs >= measuredFromNs;
    }

    void countError(String cause) {
        if (errors++ == 0) {
            firstError = cause;
        }
    }
}
