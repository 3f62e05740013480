package io.nvmeof.rdma.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.sun.management.ThreadMXBean;
import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.TrafficClass;
import io.nvmeof.rdma.link.cable.CableFaults;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.loop.VirtualTime;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FabricTest {
    private static final int LOSSLESS_DSCP = 26;
    private static final CableSpec CABLE = cable(40e9, CableFaults.NONE);

    private final VirtualTime time = new VirtualTime();
    private final Map<String, Framing> adapters = new LinkedHashMap<>();
    private final Map<String, SwitchSpec> switches = new LinkedHashMap<>();
    private final List<Topology.Span> spans = new ArrayList<>();
    private final Map<String, Talker> talkers = new HashMap<>();
    private Framing framing = Framing.ROCE_V2;
    private Topology topology;
    private Fabric fabric;

    /** Preamble, Ethernet header, FCS and gap are 38 bytes, and the BTH and ICRC 16. */
    @ParameterizedTest
    @CsvSource({"10e9, true, false, 82", "800e9, true, false, 82", "800e9, true, true, 86", "800e9, false, false, 94"})
    void aWireTakesTheTimeOfEveryByteToWithinANanosecond(double rate, boolean v2, boolean tagged, int overhead) {
        framing = new Framing(v2, tagged);
        join("a", "b", cable(rate, CableFaults.NONE));
        build();
        talker("a").send(talker("b"), 10_000, 4, 0);
        run(5);
        assertThat(talker("b").received).isEqualTo(10_000);
        assertThat(talker("b").corrupt).isZero();
        assertThat((double) talker("b").lastArrivalNs)
                .isCloseTo(1000 + 10_000 * (4 + overhead) * 8e9 / rate, within(1.01));
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 4096})
    void bitErrorsCostFramesByTheirLength(int payloadBytes) {
        join("a", "b", cable(40e9, new CableFaults(2e-5, 0, 0, List.of(), List.of())));
        build();
        talker("a").send(talker("b"), 30_000, payloadBytes, 0);
        run(50);
        double expected = 30_000 * (1 - Math.pow(1 - 2e-5, 8.0 * (payloadBytes + 62)));
        assertThat((double) drops(DropCause.BIT_ERROR)).isCloseTo(expected, withinPercentage(8));
        assertThat(talker("b").received + drops(DropCause.BIT_ERROR)).isEqualTo(30_000);
    }

    @Test
    void jitterDelaysButNeverReorders() {
        join("a", "b", new CableSpec(40e9, 1000, 50_000, 9000, CableFaults.NONE));
        build();
        talker("a").send(talker("b"), 1000, 256, 0);
        run(1);
        assertThat(talker("b").received).isEqualTo(1000);
        assertThat(talker("b").reordered).isZero();
        assertThat(talker("b").lastArrivalNs - 1000 * 338 / 5 - 1000).isBetween(40_000L, 50_001L);
    }

    @Test
    void aFlapLosesWhatIsSentOrInFlightWhileItLasts() {
        join(
                "a",
                "b",
                cable(40e9, new CableFaults(0, 0, 0, List.of(new CableFaults.Flap(0, 250_000, 1_000_000)), List.of())));
        build();
        talker("a").send(talker("b"), Long.MAX_VALUE, 1024, 0);
        run(4);
        assertThat((double) drops(DropCause.LINK_DOWN) / talker("a").sent).isCloseTo(0.251, within(0.001));
    }

    @ParameterizedTest
    @CsvSource({"40e9, 1000, 4096", "100e9, 50000, 4096", "800e9, 2000, 256", "10e9, 0, 1024"})
    void theHeadroomThatACableNeedsLosesNothing(double rate, long delayNs, int payloadBytes) {
        floodWithHeadroom(new CableSpec(rate, delayNs, 0, 9000, CableFaults.NONE), 1, payloadBytes);
        assertThat(topology.switchProblems("s")).isEmpty();
        assertThat(outlet("a", "s").meter().pausedNs()).isPositive();
        assertThat(drops(DropCause.HEADROOM_FULL)).isZero();
        assertThat(talker("c").received).isEqualTo(1000);
    }

    @Test
    void aTenthLessHeadroomIsReportedAndDrops() {
        floodWithHeadroom(new CableSpec(100e9, 50_000, 0, 9000, CableFaults.NONE), 0.9, 4096);
        assertThat(topology.switchProblems("s")).singleElement().asString().contains("too little headroom");
        assertThat(drops(DropCause.HEADROOM_FULL)).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"200, false", "8, true"})
    void aPauseIsRepeatedInTimeUnlessItsQuantaAreTooFew(int quanta, boolean tooFew) {
        addSwitch("s", new Pfc(1 << 3, Pfc.Thresholds.fixed(50_000, 20_000), Pfc.ENOUGH_HEADROOM, quanta, 0), Ecn.OFF);
        join("a", "s", CABLE);
        join("c", "s", cable(1e9, CableFaults.NONE));
        join("back", "s", CABLE);
        build();
        talker("a").send(talker("c"), 200, 4096, LOSSLESS_DSCP);
        talker("back").send(talker("a"), Long.MAX_VALUE, 4096, 0);
        run(10);
        assertThat(drops(DropCause.HEADROOM_FULL) > 0).isEqualTo(tooFew);
        assertThat(topology.switchProblems("s")).hasSize(tooFew ? 1 : 0);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 200_000})
    void aRingDeadlocksUnlessAWatchdogEmptiesIt(long watchdogNs) {
        for (int i = 0; i < 5; i++) {
            addSwitch(
                    "s" + i,
                    new Pfc(
                            1 << 3,
                            Pfc.Thresholds.fixed(30_000, 20_000),
                            Pfc.ENOUGH_HEADROOM,
                            Pfc.MAX_QUANTA,
                            watchdogNs),
                    Ecn.OFF);
        }
        for (int i = 0; i < 5; i++) {
            join("h" + i, "s" + i, CABLE);
            join("s" + i, "s" + (i + 1) % 5, CABLE);
        }
        build();
        for (int i = 0; i < 5; i++) {
            talker("h" + i).send(talker("h" + (i + 2) % 5), Long.MAX_VALUE, 4096, LOSSLESS_DSCP);
        }
        run(5);
        long hops = fabric.packetHops();
        run(5);
        assertThat(fabric.packetHops() > hops).isEqualTo(watchdogNs > 0);
        assertThat(drops(DropCause.WATCHDOG) > 0).isEqualTo(watchdogNs > 0);
    }

    @Test
    void marksFollowTheRampFromKminToKmax() {
        Ecn ecn = new Ecn(10_000, 110_000, 0.2);
        SplittableRandom random = new SplittableRandom(1);
        ToLongFunction<Long> marks = depth -> IntStream.range(0, 100_000)
                .filter(_ -> ecn.marks(depth, random))
                .count();
        assertThat(marks.applyAsLong(10_000L)).isZero();
        assertThat(marks.applyAsLong(60_000L)).isCloseTo(10_000, withinPercentage(3));
        assertThat(marks.applyAsLong(110_000L)).isCloseTo(20_000, withinPercentage(3));
        assertThat(marks.applyAsLong(110_001L)).isEqualTo(100_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyFramesWithAnIpHeaderAreMarked(boolean v2) {
        framing = new Framing(v2, true);
        addSwitch("s", Pfc.OFF, new Ecn(0, 0, 1));
        join("a", "s", CABLE);
        join("b", "s", cable(10e9, CableFaults.NONE));
        build();
        talker("a").send(talker("b"), 100, 1024, 0);
        run(1);
        // The first and the last leave no queue behind them.
        assertThat(talker("b").marked).isEqualTo(v2 ? 98 : 0);
    }

    @Test
    void aStrictPriorityTakesAllThatItIsOffered() {
        addSwitch("s", Pfc.OFF, Ecn.OFF);
        join("urgent", "s", cable(30e9, CableFaults.NONE));
        join("bulk", "s", CABLE);
        join("sink", "s", CABLE);
        build();
        talker("urgent").send(talker("sink"), Long.MAX_VALUE, 4096, 48);
        talker("bulk").send(talker("sink"), Long.MAX_VALUE, 4096, 0);
        run(5);
        int bulkArrivals = talker("sink").received - talker("urgent").sent;
        assertThat((double) bulkArrivals / talker("sink").received).isCloseTo(0.25, within(0.01));
        assertThat(drops(DropCause.BUFFER_FULL)).isPositive();
    }

    @Test
    void aFrameWithoutIpOrWithAnUntrustedDscpIsSortedByItsTag() {
        List<Integer> allToFive = Collections.nCopies(64, 5);
        Qos byDscp = new Qos(true, allToFive, 0, Qos.DEFAULT.weights());
        Qos byTag = new Qos(false, allToFive, 0, Qos.DEFAULT.weights());
        int trafficClass = TrafficClass.ofDscp(26);
        assertThat(byDscp.priorityOf(new Framing(true, true), trafficClass)).isEqualTo(5);
        assertThat(byDscp.priorityOf(new Framing(false, true), trafficClass)).isEqualTo(3);
        assertThat(byTag.priorityOf(new Framing(true, true), trafficClass)).isEqualTo(3);
        assertThat(byTag.priorityOf(Framing.ROCE_V2, trafficClass)).isZero();
    }

    @Test
    void ecmpSpreadsFlowsButKeepsEachOnOnePath() {
        leavesAndSpines(CableFaults.NONE);
        talker("a").send(talker("b"), 1000, 256, 0);
        run(1);
        assertThat(List.of(uplinkFrames("spine1"), uplinkFrames("spine2"))).containsExactlyInAnyOrder(0L, 1000L);
        long before = uplinkFrames("spine1");
        talker("a").queuePairs = 1000;
        talker("a").send(talker("b"), 1000, 256, 0);
        run(1);
        assertThat(uplinkFrames("spine1") - before).isBetween(440L, 560L);
    }

    @Test
    void ecmpAvoidsAnUplinkThatIsDown() {
        leavesAndSpines(new CableFaults(0, 0, 0, List.of(new CableFaults.Flap(0, 10_000_000, 0)), List.of()));
        talker("a").queuePairs = 100;
        talker("a").send(talker("b"), 1000, 256, 0);
        run(1);
        assertThat(talker("b").received).isEqualTo(1000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRouterForwardsOnlyRoceV2(boolean v2) {
        framing = new Framing(v2, false);
        switches.put("r", new SwitchSpec(true, 1 << 20, PortSpec.of(Qos.DEFAULT, Pfc.OFF, Ecn.OFF)));
        join("a", "r", CABLE);
        join("b", "r", CABLE);
        build();
        talker("a").send(talker("b"), 10, 256, 0);
        run(1);
        assertThat(talker("b").received).isEqualTo(v2 ? 10 : 0);
        assertThat(drops(DropCause.NOT_ROUTABLE)).isEqualTo(v2 ? 0 : 10);
        assertThat(topology.pathProblem("a", "b").isEmpty()).isEqualTo(v2);
    }

    @Test
    void aSmallMtuInTheMiddleDropsOnlyLongFrames() {
        addSwitch("s", Pfc.OFF, Ecn.OFF);
        addSwitch("t", Pfc.OFF, Ecn.OFF);
        join("a", "s", CABLE);
        join("s", "t", new CableSpec(40e9, 1000, 0, 1500, CableFaults.NONE));
        join("t", "b", CABLE);
        build();
        talker("a").send(talker("b"), 1000, 4096, 0);
        run(1);
        talker("a").send(talker("b"), 7, 1024, 0);
        run(1);
        assertThat(drops(DropCause.OVER_MTU)).isEqualTo(1000);
        assertThat(talker("b").received).isEqualTo(7);
        assertThat(topology.pathProblem("a", "b").orElseThrow()).contains("between s and t has an MTU of 1500");
    }

    @Test
    void hopsAllocateNothing() {
        addSwitch(
                "s",
                new Pfc(1 << 3, Pfc.Thresholds.fixed(50_000, 20_000), Pfc.ENOUGH_HEADROOM, 1000, 0),
                new Ecn(5000, 90_000, 0.1));
        Stream.of("a", "b", "c").forEach(name -> join(name, "s", CABLE));
        build();
        talker("a").send(talker("c"), Long.MAX_VALUE, 1024, LOSSLESS_DSCP);
        talker("b").send(talker("c"), Long.MAX_VALUE, 1024, LOSSLESS_DSCP);
        run(5);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long hopsBefore = fabric.packetHops();
        long bytesBefore = threads.getCurrentThreadAllocatedBytes();
        run(20);
        assertThat(threads.getCurrentThreadAllocatedBytes() - bytesBefore).isLessThan(fabric.packetHops() - hopsBefore);
    }

    private void floodWithHeadroom(CableSpec cable, double share, int payloadBytes) {
        long headroomBytes = (long) (share * cable.neededHeadroomBytes());
        addSwitch(
                "s", new Pfc(1 << 3, Pfc.Thresholds.fixed(20_000, 10_000), headroomBytes, Pfc.MAX_QUANTA, 0), Ecn.OFF);
        join("a", "s", cable);
        join("back", "s", cable);
        join("c", "s", new CableSpec(1e9, 0, 0, 9000, CableFaults.NONE));
        build();
        talker("a").send(talker("c"), 1000, payloadBytes, LOSSLESS_DSCP);
        // Pauses must wait behind these.
        talker("back").send(talker("a"), 10_000, 4096, 0);
        run(50);
    }

    private void leavesAndSpines(CableFaults firstUplink) {
        Stream.of("leaf1", "leaf2", "spine1", "spine2").forEach(name -> addSwitch(name, Pfc.OFF, Ecn.OFF));
        join("a", "leaf1", CABLE);
        join("b", "leaf2", CABLE);
        join("leaf1", "spine1", cable(40e9, firstUplink));
        join("leaf1", "spine2", CABLE);
        join("leaf2", "spine1", CABLE);
        join("leaf2", "spine2", CABLE);
        build();
    }

    private static CableSpec cable(double bitsPerSecond, CableFaults faults) {
        return new CableSpec(bitsPerSecond, 1000, 0, 9000, faults);
    }

    private void addSwitch(String name, Pfc pfc, Ecn ecn) {
        switches.put(name, new SwitchSpec(false, 6 << 20, PortSpec.of(Qos.DEFAULT, pfc, ecn)));
    }

    /** A name that is no switch's becomes an adapter. */
    private void join(String first, String second, CableSpec cable) {
        Stream.of(first, second)
                .filter(name -> !switches.containsKey(name))
                .forEach(name -> adapters.put(name, framing));
        spans.add(new Topology.Span(first, second, cable));
    }

    private void build() {
        topology = new Topology(adapters, switches, spans);
        fabric = new Fabric(time, topology, 1);
        fabric.startFaults();
        for (String name : adapters.keySet()) {
            talkers.put(
                    name,
                    new Talker(
                            fabric.attachment(name).loop(),
                            fabric.attachment(name).link()));
        }
    }

    private Talker talker(String name) {
        return talkers.get(name);
    }

    private Fabric.CableEnd outlet(String from, String to) {
        return fabric.cableEnds().stream()
                .filter(outlet -> outlet.from().equals(from) && outlet.to().equals(to))
                .findFirst()
                .orElseThrow();
    }

    private long uplinkFrames(String spine) {
        return outlet("leaf1", spine).meter().frames();
    }

    private long drops(DropCause cause) {
        return fabric.cableEnds().stream()
                .mapToLong(outlet -> outlet.meter().drops(cause))
                .sum();
    }

    private void run(int milliseconds) {
        time.runFor(Duration.ofMillis(milliseconds));
    }
}
