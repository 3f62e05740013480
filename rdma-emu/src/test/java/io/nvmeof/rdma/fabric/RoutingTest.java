package io.nvmeof.rdma.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.fabric.topology.Balancing;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.CableFaults;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.loop.VirtualTime;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From a on leaf1 to b on leaf2, by spine1 or spine2. */
class RoutingTest {
    private static final long MS = 1_000_000;
    private static final int FRAMES = 400;

    private final VirtualTime time = new VirtualTime();
    private Topology.Span farLink;
    private Fabric fabric;
    private Talker sender;
    private Talker receiver;

    @Test
    void routesFollowAFlappingLinkOneConvergenceTimeLate() {
        build(Balancing.BY_HASH, 2 * MS, new CableFaults.Flap(MS, 4 * MS, 10 * MS));
        sender.queuePairs = FRAMES;
        String milliseconds =
                IntStream.range(0, 20).mapToObj(_ -> watchOneMillisecond()).collect(Collectors.joining());
        assertThat(milliseconds).isEqualTo("2xx1111222".repeat(2));
    }

    @Test
    void routesFollowALinkThatIsTakenDownByHand() {
        build(Balancing.BY_HASH, MS);
        sender.queuePairs = FRAMES;
        fabric.setDown(farLink, true);
        assertThat(watchOneMillisecond() + watchOneMillisecond()).isEqualTo("x1");
        fabric.setDown(farLink, false);
        assertThat(watchOneMillisecond() + watchOneMillisecond()).isEqualTo("12");
    }

    @Test
    void withoutConvergenceFramesAreLostForAsLongAsTheLinkIsDown() {
        build(Balancing.BY_HASH, Topology.NEVER_CONVERGES, new CableFaults.Flap(0, 3000 * MS, 0));
        sender.queuePairs = FRAMES;
        time.runFor(Duration.ofSeconds(2));
        assertThat(watchOneMillisecond()).isEqualTo("x");
    }

    @Test
    void sprayingSpreadsOneFlowAndReordersIt() {
        build(new Balancing(Balancing.Mode.SPRAY, 0), MS);
        assertThat(watchOneMillisecond()).isEqualTo("2");
        assertThat(framesBySpine1()).isBetween(160L, 240L);
        assertThat(receiver.reordered).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"50000, true", "2000000, false"})
    void aFlowChangesItsPathOnlyAfterASilenceOfTheFlowletGap(long gapNs, boolean changes) {
        build(new Balancing(Balancing.Mode.FLOWLET, gapNs), MS);
        Set<Long> bursts = new HashSet<>();
        for (int burst = 0; burst < 20; burst++) {
            long before = framesBySpine1();
            watchOneMillisecond();
            bursts.add(framesBySpine1() - before);
        }
        assertThat(bursts).isSubsetOf(0L, (long) FRAMES).hasSize(changes ? 2 : 1);
        assertThat(receiver.reordered).isZero();
    }

    /** Sends a burst, and gives x if any of it is lost, 2 if spine1 carried some, and otherwise 1. */
    private String watchOneMillisecond() {
        int receivedBefore = receiver.received;
        long framesBefore = framesBySpine1();
        sender.send(receiver, FRAMES, 256, 0);
        time.runFor(Duration.ofNanos(MS));
        if (receiver.received - receivedBefore < FRAMES) {
            return "x";
        }
        return framesBySpine1() > framesBefore ? "2" : "1";
    }

    private long framesBySpine1() {
        return fabric.cableEnds().stream()
                .filter(end -> end.from().equals("leaf1") && end.to().equals("spine1"))
                .mapToLong(end -> end.meter().frames())
                .sum();
    }

    private void build(Balancing balancing, long convergenceNs, CableFaults.Flap... flaps) {
        SwitchSpec spec =
                new SwitchSpec(false, 1 << 20, balancing, PortSpec.of(Qos.DEFAULT, Pfc.OFF, Ecn.OFF), Map.of());
        Map<String, SwitchSpec> switches =
                new TreeMap<>(Map.of("leaf1", spec, "leaf2", spec, "spine1", spec, "spine2", spec));
        CableSpec cable = new CableSpec(40e9, 1000, 0, 9000, CableFaults.NONE);
        CableFaults faults = new CableFaults(0, 0, 0, List.of(flaps), List.of());
        farLink = new Topology.Span("leaf2", "spine1", new CableSpec(40e9, 5000, 0, 9000, faults));
        List<Topology.Span> spans = List.of(
                new Topology.Span("a", "leaf1", cable),
                new Topology.Span("b", "leaf2", cable),
                new Topology.Span("leaf1", "spine1", cable),
                new Topology.Span("leaf1", "spine2", cable),
                new Topology.Span("leaf2", "spine2", cable),
                farLink);
        Map<String, Framing> adapters = new TreeMap<>(Map.of("a", Framing.ROCE_V2, "b", Framing.ROCE_V2));
        fabric = new Fabric(time, new Topology(adapters, switches, spans, convergenceNs), 1);
        fabric.startFaults();
        sender =
                new Talker(fabric.attachment("a").loop(), fabric.attachment("a").link());
        receiver =
                new Talker(fabric.attachment("b").loop(), fabric.attachment("b").link());
    }
}
