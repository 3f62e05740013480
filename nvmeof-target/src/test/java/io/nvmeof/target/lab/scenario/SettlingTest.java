package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import org.junit.jupiter.api.Test;

final class SettlingTest {
    private static final String LEAF_SPINE = """
        link: {rate: 100G, length: 30m}
        switch: {pfc: on}
        hosts: [h1..2]
        targets: [t1..8]
        switches: [leaf1..2, spine1..2]
        links: {h1..2 -- leaf1: , t1..8 -- leaf2: , leaf1..2 -- spine1..2: {rate: 200G}}
        workloads: {reads: {host: h1..2, target: t1..8, bs: 128k, depth: 4}}
        variants: {PFC: , DCQCN: {switch: {ecn: on}, nic: {dcqcn: on}}}
        """;

    @Test
    void aRunMeasuredWhileDcqcnRecoversSaysSoInEveryForm() throws IOException {
        Outcome outcome = Scenarios.run("warm-up: 2ms\nduration: 10ms\n" + LEAF_SPINE);
        assertThat(outcome.results().variants()).map(Results.Run::settled).containsExactly(true, false);
        assertThat(outcome.summary())
                .containsPattern("PFC +DCQCN\n +not settled\n")
                .containsPattern("DCQCN has not settled: reads went from 11\\d to 17\\d Gb/s");
        assertThat(outcome.json()).contains("\"settled\" : true", "\"settled\" : false", "reads went from");
        assertThat(outcome.html()).contains("<mark>not settled</mark>", "DCQCN has not settled");
    }

    @Test
    void aRecoveryIsNoticedEvenInARunTooShortToShowATrend() throws IOException {
        Outcome outcome = Scenarios.run("warm-up: 2ms\nduration: 1ms\n" + LEAF_SPINE);
        assertThat(outcome.results().variants().getLast().unsettled())
                .contains("DCQCN was still recovering from its last cut");
    }

    @Test
    void aShortRecoveryIsNoticedAmidBurstyCompletions() throws IOException {
        String connectX = LEAF_SPINE.replace("dcqcn: on", "dcqcn: {preset: connect-x}");
        assertThat(Scenarios.run("warm-up: 2ms\nduration: 10ms\n" + connectX).summary())
                .contains("DCQCN has not settled");
    }

    @Test
    void aLongerWarmUpCuresIt() throws IOException {
        assertThat(Scenarios.run("warm-up: 20ms\nduration: 5ms\n" + LEAF_SPINE).summary())
                .doesNotContain("settled");
    }

    @Test
    void whatTheScenarioItselfChangesIsNoSign() throws IOException {
        Outcome outcome = Scenarios.run("""
            duration: 20ms
            link: {rate: 10G}
            hosts: [h]
            targets: [t]
            links: [h -- t]
            workloads: {reads: {host: h, target: t, bs: 16k}}
            variants:
              joined: {workloads: {more: {host: h, target: t, start: 8ms}}}
              flap: {link: {flaps: {at: 3ms, for: 1ms}}, nic: {min-timeout: 1ms}}
            """);
        assertThat(outcome.results().variants()).hasSize(2).allMatch(Results.Run::settled);
    }
}
