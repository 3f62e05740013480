package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.rdma.fabric.topology.Routes;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ClosTest {
    private static final String READS = """
        duration: 100us
        workloads: {w: {host: h1, target: t}}
        """;

    @Test
    void aLeafSpineFillsItsLeavesEvenlyAndJoinsEachToEverySpine() {
        Topology topology = topologyOf("""
            hosts: h1..5
            targets: t
            leaf-spine: {leaves: 3, spines: 2, uplink: {rate: 400G}}
            """);
        assertThat(neighbours(topology, "leaf1")).containsExactly("h1", "h2", "spine1", "spine2");
        assertThat(neighbours(topology, "leaf3")).containsExactly("h5", "t", "spine1", "spine2");
        assertThat(topology.spansAt("leaf1"))
                .map(span -> span.cable().bitsPerSecond())
                .containsExactly(100e9, 100e9, 400e9, 400e9);
    }

    @Test
    void whatIsWrittenChangesWhatIsGenerated() {
        Topology topology = topologyOf("""
            hosts: h1..3
            targets: t
            leaf-spine: {leaves: 2, spines: 3}
            switches: {spine3: off, leaf2: {buffer: 1MiB}}
            links: {leaf2 -- h1: , leaf1 -- h2: {rate: 25G}, spine1 -- leaf1: off}
            """);
        assertThat(neighbours(topology, "leaf1")).containsExactly("h2", "spine2");
        assertThat(neighbours(topology, "leaf2")).containsExactly("h3", "t", "spine1", "spine2", "h1");
        assertThat(topology.cableOf("h2").bitsPerSecond()).isEqualTo(25e9);
        assertThat(topology.switches().get("leaf2").bufferBytes()).isEqualTo(1 << 20);
    }

    @Test
    void aFatTreeOfAThousandNodesHasSixtyFourPathsBetweenItsPods() {
        Topology topology = topologyOf("""
            hosts: h1..1023
            targets: t
            fat-tree: on
            """);
        assertThat(topology.switches().keySet())
                .hasSize(320)
                .allMatch(name -> topology.spansAt(name).size() == 16);
        Routes routes = new Routes(topology, Set.of());
        assertThat(countPaths(topology, routes, "h1", "t")).isEqualTo(64);
        assertThat(countPaths(topology, routes, "h1", "h9")).isEqualTo(8);
        assertThat(countPaths(topology, routes, "h1", "h8")).isOne();
    }

    @Test
    void aReadCrossesTheSixCablesOfAFatTreeTwice() throws IOException {
        Results.Run run = Scenarios.run(READS + """
            hosts: h1..15
            targets: t
            fat-tree: {k: 4}
            link: {delay: 2us, rate: 1600G}
            workload: {bs: 512, depth: 1}
            """).results().variants().getFirst();
        assertThat(run.workloads().getFirst().latencyUs().p50()).isBetween(24.0, 24.1);
    }

    @Test
    void aDeadUplinkCostsTheConvergenceTimeAndNotTheConnection() throws IOException {
        Results.Run run = Scenarios.run("""
            duration: 30ms
            hosts: h1..4
            targets: t1..4
            leaf-spine: {leaves: 2, spines: 2}
            link: {rate: 1G}
            links: {leaf2 -- spine1: {flaps: {at: 1ms, for: 1h}}}
            workloads: {w: {host: h1..4, target: t1..4, bs: 4k, depth: 1}}
            """).results().variants().getFirst();
        Results.Load converging = run.workloads().getFirst();
        assertThat(converging.errors()).isZero();
        assertThat(converging.latencyUs().max()).isBetween(10_000.0, 35_000.0);
    }

    /** The idle hosts make the fabric large enough to be run district by district. */
    @Test
    void aLargeFabricGivesTheFiguresOfASmallOne() throws IOException {
        List<Results.Run> runs = Scenarios.run("""
            warm-up: 200us
            duration: 1ms
            switch: {pfc: on}
            hosts: h1..4
            targets: t1..3
            switches: s1..3
            links: [h1..4 -- s1, t1..3 -- s3, s1 -- s2, s2 -- s3]
            workloads:
              reads: {host: h1, target: t1..3}
              probe: {host: h2, target: t1, bs: 512, depth: 1, dscp: 48}
              ring: {pattern: all-reduce, host: h3..4, size: 64k, gap: 2us}
            variants:
              small:
              large: {hosts: idle1..70, links: idle1..70 -- s2}
            """).results().variants();
        assertThat(runs.getLast().totals().pauses())
                .isPositive()
                .isCloseTo(runs.getFirst().totals().pauses(), withinPercentage(5));
        for (int index = 0; index < 3; index++) {
            Results.Load small = runs.getFirst().workloads().get(index);
            Results.Load large = runs.getLast().workloads().get(index);
            assertThat(large.iops()).isPositive().isCloseTo(small.iops(), withinPercentage(1));
            assertThat(large.latencyUs().p50()).isCloseTo(small.latencyUs().p50(), withinPercentage(1));
        }
    }

    private static int countPaths(Topology topology, Routes routes, String from, String to) {
        int paths = from.equals(to) ? 1 : 0;
        for (int port : routes.ports(topology.indexOf(from), topology.indexOf(to))) {
            paths += countPaths(topology, routes, neighbours(topology, from).get(port), to);
        }
        return paths;
    }

    private static List<String> neighbours(Topology topology, String node) {
        return topology.spansAt(node).stream().map(span -> span.otherEnd(node)).toList();
    }

    private static Topology topologyOf(String yaml) {
        return Scenarios.variant(READS + yaml).topology();
    }
}
