package io.nvmeof.target.lab.scenario;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.Geometry;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.congestion.CongestionControl;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.fabric.Fabric;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.tap.PacketJudge;
import io.nvmeof.rdma.link.tap.PacketTap;
import io.nvmeof.rdma.link.tap.TappedLink;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.lab.capture.Carrier;
import io.nvmeof.target.lab.capture.SimulationCapture;
import io.nvmeof.target.lab.report.Results;
import io.nvmeof.target.server.LoopTarget;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one variant: real targets on blank disks and real initiators, each on a loop of its own in virtual time. */
final class Simulation {
    private static final String NQN = "nqn.2024-01.io.nvmeof:simulated";
    private static final Geometry DISK =
            new Geometry(Job.BLOCK_BYTES, 2L * Limits.MAX_TRANSFER_BYTES / Job.BLOCK_BYTES, false);

    /** Longer than any timeout of the hosts or their connections. Time in which nothing happens costs nothing. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** After the end, outstanding commands get this many packet hops to complete in, and then they fail. */
    private static final long MAX_DRAIN_HOPS = 5_000_000;

    private static final Duration FIRST_WAIT = Duration.ofNanos(10_000);

    private final VirtualTime time = new VirtualTime();
    private final List<RdmaDevice> devices = new ArrayList<>();
    private final Map<String, Endpoint> endpoints = new HashMap<>();
    private final Map<String, Initiator> initiators = new HashMap<>();
    private final List<LoopTarget> targets = new ArrayList<>();
    private final List<JobRun> jobs = new ArrayList<>();
    private final RateWatch rates = new RateWatch();
    private final Variant variant;
    private final SplittableRandom random;
    private final Fabric fabric;
    private final @Nullable SimulationCapture capture;

    private Simulation(Variant variant, long seed, @Nullable SimulationCapture capture) {
        this.capture = capture;
        this.variant = variant;
        random = new SplittableRandom(seed);
        fabric = new Fabric(time, variant.topology(), random.nextLong());
    }

    static Results.Run run(Variant variant, long seed, @Nullable SimulationCapture capture, Runnable onStep)
            throws IOException {
        Simulation simulation = new Simulation(variant, seed, capture);
        try {
            simulation.connect();
            return simulation.measure(onStep);
        } finally {
            simulation.close();
        }
    }

    private void connect() throws IOException {
        for (Map.Entry<String, Adapter> entry : variant.targets().entrySet()) {
            ConnectionManager connections = plugIn(entry.getKey(), entry.getValue());
            LoopTarget target = new LoopTarget(devices.getLast().loop());
            targets.add(target);
            target.addSubsystem(NQN, List.of(new BlankDisk(DISK, new UUID(0, targets.size()))));
            endpoints.put(entry.getKey(), target.listen(connections, Endpoint.DEFAULT_PORT));
        }
        variant.hosts().forEach((name, adapter) -> initiators.put(name, Initiator.on(plugIn(name, adapter))));
        for (Job job : variant.jobs()) {
            List<FlowRun> flows = new ArrayList<>();
            for (String host : job.hosts()) {
                for (String target : job.targets()) {
                    // One at a time, so that setting up congests nothing.
                    FlowRun flow = connect(job, host, target);
                    time.runUntil(() -> !flow.isConnecting(), PATIENCE);
                    flows.add(flow);
                }
            }
            jobs.add(new JobRun(job, flows));
        }
    }

    private ConnectionManager plugIn(String name, Adapter adapter) {
        Fabric.Attachment attachment = attachmentOf(name, adapter.framing());
        CongestionControl control = adapter.options().congestionControl();
        DeviceOptions options = adapter.options()
                .withSeed(random.nextLong())
                .withCongestionControl(control == null ? null : rates.watch(control));
        devices.add(SoftDevice.open(attachment.loop(), attachment.link(), options));
        return new ConnectionManager(devices.getLast(), random.split());
    }

    /** Fails whatever is under way, and has the loops notice. */
    private void unplug() {
        devices.forEach(device -> device.loop().execute(device::close));
    }

    private Fabric.Attachment attachmentOf(String name, Framing framing) {
        Fabric.Attachment plain = fabric.attachment(name);
        if (capture == null || !variant.targets().containsKey(name)) {
            return plain;
        }
        // The fabric's tags hold only a priority.
        Carrier carrier = new Carrier(
                framing.routable() ? Carrier.Protocol.ROCE_V2 : Carrier.Protocol.ROCE_V1,
                framing.tagged() ? 0 : Carrier.UNTAGGED);
        Supplier<@Nullable PacketTap> taps = capture.tap(variant.name(), name, carrier);
        return new Fabric.Attachment(plain.loop(), new TappedLink(plain.link(), plain.loop(), taps, PacketJudge.NONE));
    }

    private FlowRun connect(Job job, String host, String target) {
        HostOptions options = HostOptions.DEFAULT
                .withHostNqn(Nqn.of(new UUID(random.nextLong(), random.nextLong())))
                .withIoQueues(job.queues())
                .withQueueDepth(job.depth())
                .withKeepAliveTimeout(Duration.ZERO)
                .withoutReconnect()
                .withMaxPathMtu(variant.topology().pathMtu(host, target))
                .withRetryPolicy(requireNonNull(variant.hosts().get(host)).retry())
                .withDscp(job.dscp());
        Endpoint endpoint = requireNonNull(endpoints.get(target));
        return new FlowRun(
                job, host, target, requireNonNull(initiators.get(host)).connectAsync(endpoint, NQN, options));
    }

    private Results.Run measure(Runnable onStep) throws IOException {
        List<Counters> counters = devices.stream().map(RdmaDevice::counters).toList();
        Recorder recorder = new Recorder(fabric, counters, variant.endNs());
        fabric.startFaults();
        fabric.blankBulkData();
        time.schedule(variant.warmUpNs(), recorder::endWarmUp);
        for (FlowRun flow : flows().toList()) {
            flow.schedule(time, variant.warmUpNs(), random.nextLong());
        }
        Settling settling = new Settling(time, variant, jobs, rates);
        long startNs = time.nowNs();
        for (int sample = 1; sample <= Recorder.SAMPLES; sample++) {
            long intervalNs = startNs + variant.endNs() * sample / Recorder.SAMPLES - time.nowNs();
            time.runFor(Duration.ofNanos(intervalNs));
            recorder.sample();
            jobs.forEach(job -> job.sample(intervalNs));
            onStep.run();
        }
        Results.Totals totals = recorder.totals();
        Results.Totals totalsWithWarmUp = recorder.totalsWithWarmUp();
        List<Results.Direction> links = recorder.links(variant.durationNs());
        drain();
        return new Results.Run(
                variant.name(),
                variant.problems(),
                settling.doubts(links, totals),
                variant.warmUpNs(),
                variant.durationNs(),
                fabric.packetHops(),
                jobs.stream().map(JobRun::summarize).toList(),
                totals,
                totalsWithWarmUp,
                links,
                recorder.series());
    }

    /** The slowest commands are the ones still outstanding at the end, so the tail of the latency needs them. */
    private void drain() {
        long lastHop = fabric.packetHops() + MAX_DRAIN_HOPS;
        long deadlineNs = time.nowNs() + PATIENCE.toNanos();
        Duration wait = FIRST_WAIT;
        while (flows().anyMatch(FlowRun::isBusy) && fabric.packetHops() < lastHop && time.nowNs() < deadlineNs) {
            long hopsBefore = fabric.packetHops();
            time.runFor(wait);
            // Long strides are only for silence, or one of them could hold any amount of work.
            wait = fabric.packetHops() > hopsBefore
                    ? FIRST_WAIT
                    : Duration.ofNanos(
                            Math.max(FIRST_WAIT.toNanos(), time.agenda().nextNs() - time.nowNs()));
        }
        unplug();
        time.runUntil(() -> flows().noneMatch(FlowRun::isBusy), PATIENCE);
    }

    private void close() {
        unplug();
        List<CompletableFuture<@Nullable Void>> closing =
                targets.stream().map(LoopTarget::close).toList();
        time.runUntil(() -> closing.stream().allMatch(CompletableFuture::isDone), PATIENCE);
    }

    private Stream<FlowRun> flows() {
        return jobs.stream().flatMap(job -> job.flows().stream());
    }
}
