package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The known behaviour of RoCE fabrics, which nothing in the model is told about. */
class EmergenceTest {
    /** Preamble and gap 20, Ethernet header and FCS 18, IPv4 20, UDP 8, BTH 12, ICRC 4. */
    private static final int OVERHEAD = 82;

    private static final int COMMAND = OVERHEAD + 64;
    private static final int RETH = 16;
    private static final int RESPONSE = OVERHEAD + 4 + 16;
    private static final int ACK = OVERHEAD + 4;

    @ParameterizedTest
    @CsvSource({"10, 1500, 1024, 20ms", "40, 9000, 4096, 10ms", "800, 9000, 4096, 500us"})
    void anUncongestedFlowMatchesTheArithmetic(int gbps, int mtu, int payload, String duration) throws IOException {
        List<Results.Run> runs =
                Scenarios.run("""
                    warm-up: 500us
                    duration: %s
                    link: {rate: %dG, length: 200m, mtu: %d}
                    hosts: h
                    targets: t
                    switches: s
                    links: [h -- s, t -- s]
                    workloads: {w: {host: h, target: t, bs: 16k}}
                    variants:
                      deep: {workload: {depth: 64}}
                      single: {workload: {depth: 1}}
                    """.formatted(duration, gbps, mtu)).results().variants();
        int dataBytes = 16_384 / payload * (payload + OVERHEAD) + RETH;
        double goodputGbps = gbps * 16_384.0 / (dataBytes + RESPONSE + ACK);
        assertThat(only(runs.getFirst()).gbps()).isCloseTo(goodputGbps, withinPercentage(0.5));

        // Four cables of 1 us. The switch stores and forwards the command, and the longest frame of the answer.
        int serializedBytes = 2 * COMMAND + dataBytes + RESPONSE + (payload + OVERHEAD + RETH);
        double latencyUs = 4 + serializedBytes * 8.0 / gbps / 1000;
        assertThat(only(runs.getLast()).latencyUs().p50()).isCloseTo(latencyUs, withinPercentage(2));
        assertThat(only(runs.getLast()).iops()).isCloseTo(1e6 / latencyUs, withinPercentage(2));
    }

    @Test
    void anIncastDropsWithoutPfcAndSettlesWithDcqcn() throws IOException {
        List<Results.Run> runs = Scenarios.runShipped("incast.yaml");
        Results.Run lossy = runs.get(0);
        Results.Run pfc = runs.get(1);
        Results.Run dcqcn = runs.get(2);
        assertThat(only(lossy).flows()).hasSize(16);
        assertThat(lossy.totals().dropsByCause()).containsOnlyKeys("buffer-full");
        assertThat(only(lossy).latencyUs().p99())
                .isGreaterThan(5 * only(pfc).latencyUs().p99());
        assertThat(pfc.totalsWithWarmUp().drops()).isZero();
        assertThat(pfc.totalsWithWarmUp().retransmittedPackets()).isZero();

        assertThat(dcqcn.totalsWithWarmUp().drops()).isZero();
        assertThat(only(dcqcn).gbps()).isGreaterThan(0.9 * 40);
        assertThat(only(dcqcn).fairness()).isGreaterThan(0.95);
        assertThat(dcqcn.totalsWithWarmUp().pausedNs())
                .isLessThan(pfc.totalsWithWarmUp().pausedNs() / 10);
    }

    @Test
    void pfcIsUnfairAndHasAVictimUntilDcqcnIsAdded() throws IOException {
        List<Results.Run> runs = Scenarios.runShipped("victim-flow.yaml");
        Results.Load incast = runs.getFirst().workloads().getFirst();
        assertThat(incast.flows().getLast().iops() / incast.iops()).isCloseTo(0.5, within(0.02));
        assertThat(runs.getFirst().workloads().getLast().gbps()).isLessThan(0.2 * 40);

        assertThat(runs.getLast().workloads().getFirst().fairness()).isGreaterThan(0.95);
        assertThat(runs.getLast().workloads().getLast().gbps()).isGreaterThan(0.85 * 40);
    }

    @Test
    void etsSharesFollowTheirWeightsWhateverTheFrameSize() throws IOException {
        Results.Run run = Scenarios.run("""
            warm-up: 2ms
            duration: 20ms
            link: {rate: 40G}
            switch: {pfc: {priorities: [1, 2, 3]}, weights: {1: 10, 2: 30, 3: 60}}
            hosts: h
            targets: t1..3
            switches: s
            links: {h -- s: , t1..3 -- s: , t2 -- s: {mtu: 2200}}
            workload: {host: h, bs: 32k, depth: 32}
            workloads:
              bronze: {target: t1, dscp: 8}
              silver: {target: t2, dscp: 16}
              gold: {target: t3, dscp: 24}
            """).results().variants().getFirst();
        double total = run.workloads().stream().mapToDouble(Results.Load::gbps).sum();
        assertThat(total).isGreaterThan(38);
        assertThat(run.workloads().get(0).gbps() / total).isCloseTo(0.1, withinPercentage(5));
        assertThat(run.workloads().get(1).gbps() / total).isCloseTo(0.3, withinPercentage(5));
        assertThat(run.workloads().get(2).gbps() / total).isCloseTo(0.6, withinPercentage(5));
    }

    @Test
    void fecHidesBitErrorsForALittleDelayUntilItsCliff() throws IOException {
        List<Results.Run> runs = Scenarios.runShipped("fec.yaml");
        Results.Run bare = runs.getFirst();
        Results.Run corrected = runs.get(1);
        double fullGbps = corrected.workloads().getFirst().gbps();
        assertThat(corrected.totalsWithWarmUp().drops()).isZero();
        assertThat(bare.workloads().getFirst().gbps()).isLessThan(0.7 * fullGbps);
        assertThat(runs.getLast().workloads().getFirst().gbps()).isLessThan(0.7 * fullGbps);
        // Four crossings, each of which gathers two codewords in 26 ns and decodes them in 50.
        assertThat(corrected.workloads().getLast().latencyUs().p50()
                        - bare.workloads().getLast().latencyUs().p50())
                .isCloseTo(0.304, within(0.005));
    }

    @Test
    void manyReadersShareOneTargetsLinkFullyAndFairly() throws IOException {
        Results.Load reads = only(Scenarios.run("""
            warm-up: 1ms
            duration: 4ms
            hosts: h1..48
            targets: t
            leaf-spine: {leaves: 1, spines: 1}
            workloads: {w: {host: h1..48, target: t, bs: 16k, depth: 4}}
            """).results().variants().getFirst());
        assertThat(reads.gbps()).isGreaterThan(96);
        assertThat(reads.fairness()).isGreaterThan(0.99);
    }

    private static Results.Load only(Results.Run run) {
        assertThat(run.workloads())
                .singleElement()
                .satisfies(load -> assertThat(load.errors()).isZero());
        return run.workloads().getFirst();
    }
}
