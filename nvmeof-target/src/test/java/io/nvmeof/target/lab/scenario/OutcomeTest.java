package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.target.document.Quantities;
import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the figures, the summary and the report say about runs whose truth is known. */
class OutcomeTest {
    private static final String PAIR = """
        duration: 2ms
        warm-up: 1ms
        hosts: [h]
        targets: [t]
        switches: [s]
        links: [h -- s, t -- s]
        workloads: {w: {host: h, target: t, bs: 16k}}
        """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{host: a1, target: b1..8, rw: read, bs: 1M, depth: 1}",
                "{host: a1..8, target: b1, rw: write, bs: 1M, depth: 1}",
                "{host: a1..8, target: b1, rw: write, bs: 4k, depth: 8}"
            })
    void throughputStaysJustBelowTheLineRateHoweverLargeTheTransfers(String workload) throws IOException {
        Results.Load load = Scenarios.run("""
            warm-up: 1ms
            duration: 4ms
            link: {rate: 40G}
            switch: {pfc: on}
            hosts: [a1..8]
            targets: [b1..8]
            switches: [s]
            links: [a1..8 -- s, b1..8 -- s]
            workloads: {w: %s}
            """.formatted(workload))
                .results()
                .variants()
                .getFirst()
                .workloads()
                .getFirst();

        assertThat(load.gbps()).isBetween(37.0, 39.3);
        assertThat(Collections.max(load.seriesGbps())).isBetween(37.0, 40.0);
        for (int interval = 0; interval < load.seriesGbps().size(); interval++) {
            int at = interval;
            assertThat(load.flows().stream()
                            .mapToDouble(flow -> flow.seriesGbps().get(at))
                            .sum())
                    .isCloseTo(load.seriesGbps().get(at), withinPercentage(0.001));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rw: read, bs: 4k", "rw: write, bs: 512", "rw: write, bs: 64k"})
    void throughputCountsOnlyDataAndThatOnlyOnce(String shape) throws IOException {
        Results.Load load = Scenarios.run(
                        PAIR.replace("bs: 16k", shape) + "link: {loss: 0.5%}\nnic: {min-timeout: 20us}\n")
                .results()
                .variants()
                .getFirst()
                .workloads()
                .getFirst();
        double ioBytes = Quantities.parseSize(shape.replaceAll(".*bs: ", ""));
        assertThat(load.bytesPerSecond()).isPositive().isCloseTo(load.iops() * ioBytes, withinPercentage(2));
    }

    @Test
    void soDoesTrafficBetweenHosts() throws IOException {
        Results.Load load =
                Scenarios.run("""
                    duration: 4ms
                    link: {rate: 40G}
                    hosts: [a, b]
                    links: [a -- b]
                    workloads: {w: {pattern: flows, host: a, to: b, sizes: 1M, load: 100%}}
                    """).results().variants().getFirst().workloads().getFirst();
        assertThat(load.bytesPerSecond()).isPositive();
        assertThat(Collections.max(load.seriesGbps())).isBetween(37.0, 40.0);
    }

    @Test
    void norDoesAWarningNameMoreThanTheLineRate() throws IOException {
        Results.Run run = Scenarios.run("""
            duration: 100us
            link: {rate: 25G, delay: 12us}
            hosts: [h]
            targets: [t1..8]
            switches: [s]
            links: [h -- s, t1..8 -- s]
            workloads: {w: {host: h, target: t1..8, bs: 4k, depth: 1, queues: 8}}
            """).results().variants().getFirst();
        assertThat(run.unsettled()).singleElement().asString().matches("w went from \\S+ to 2[0-4]\\.\\d Gb/s .*");
    }

    @Test
    void norDoesAGapThatSelectiveRepeatFillsLookLikeABurst() throws IOException {
        Results.Load load =
                Scenarios.run("""
                    duration: 20ms
                    link: {rate: 40G, loss: 0.1%, delay: 10us}
                    nic: {selective-repeat: {window: 1M}, min-timeout: 200us}
                    hosts: [h]
                    targets: [t]
                    links: [h -- t]
                    workloads: {w: {host: h, target: t, bs: 1M, depth: 4}}
                    """).results().variants().getFirst().workloads().getFirst();
        assertThat(Collections.max(load.seriesGbps())).isBetween(37.0, 40.0);
    }

    @Test
    void aPlotOfShortIntervalsStaysBelowTheLineRateToo() throws IOException {
        String html = Scenarios.run(PAIR + "link: {rate: 10G}").html();
        String chart = html.substring(html.indexOf("Throughput of w"), html.indexOf("Latency of w"));
        // The axis goes up to the first round number that holds every point.
        assertThat(chart)
                .contains("text-anchor='end'>10</text>")
                .doesNotContain(">12</text>", ">15</text>", ">20</text>");
    }

    @Test
    void theQueueIsWhatTheDepthPutsThereAndEveryPauseHasItsResume() throws IOException {
        List<Results.Run> runs = Scenarios.run(PAIR + """
            variants:
              deep: {links: {h -- s: {rate: 10G}}}
              paused: {links: {h -- s: {rate: 10G}}, switch: {pfc: {xoff: 32k, xon: 16k}}}
            """).results().variants();
        Results.Direction port = runs.getFirst().links().stream()
                .filter(link -> link.to().equals("h"))
                .findFirst()
                .orElseThrow();
        // Eight commands of 16 KiB wait here, but for the part of one that is on its way.
        assertThat(port.meanQueueBytes()).isBetween(6.5 * 16_384, 8.0 * 16_384);
        assertThat(port.p99QueueBytes()).isBetween(port.p50QueueBytes(), port.peakQueueBytes());
        Results.Totals totals = runs.getLast().totals();
        assertThat(totals.pauses()).isGreaterThan(10).isBetween(totals.resumes() - 1, totals.resumes() + 1);
        assertThat(totals.pauses() + totals.resumes()).isEqualTo(totals.pauseFrames());
    }

    @Test
    void theWinnerIsNamedWithItsLeadAndAFailedVariantWinsNothing() throws IOException {
        Outcome outcome = Scenarios.run(PAIR + """
            variants:
              slow: {link: {rate: 10G}}
              fast: {link: {rate: 40G}}
              twin: {link: {rate: 40G}}
              cut: {link: {rate: 100G, flaps: {at: 1100us, for: 1h}}}
            """);
        assertThat(outcome.summary())
                .containsPattern("throughput +fast and twin tie: 4 times higher than slow\n")
                .containsPattern("median latency +fast and twin tie: 4 times lower than slow\n");
        assertThat(outcome.html())
                .contains(
                        "fast and twin tie: 4 times higher than slow",
                        "Variant: cut",
                        "link.flaps",
                        "{at: 1100us, for: 1h}");
    }

    @Test
    void theOnlyVariantWithoutFailuresWins() throws IOException {
        String summary = Scenarios.run(
                        PAIR + "variants: {whole: {link: {rate: 10G}}, cut: {link: {flaps: {at: 1100us, for: 1h}}}}")
                .summary();
        assertThat(summary).containsPattern("median latency +whole: the others had failures\n");
    }

    @Test
    void aLeadWithinTheScatterOfTheSeedsIsNoWin() throws IOException {
        Outcome outcome = Scenarios.run(PAIR + """
            nic: {min-timeout: 200us}
            sweep: {seed: 1..3}
            variants: {a: {link: {rate: 10G, loss: 2%}}, b: {link: {rate: 10G, loss: 2.3%}}}
            """);
        double[] sums = new double[2];
        outcome.results()
                .variants()
                .forEach(run -> sums[run.name().equals("a") ? 0 : 1] +=
                        run.workloads().getFirst().gbps());
        assertThat(Math.abs(sums[0] / sums[1] - 1)).isGreaterThan(0.01);
        assertThat(outcome.summary()).contains("3 seeds", "+-").doesNotContainPattern("throughput +[ab]");
    }

    @Test
    void aSweepIsDrawnAsCurvesHoweverManyThereAre() throws IOException {
        String html = Scenarios.run(PAIR + "sweep: {link.rate: [1G, 2G], workload.depth: 1..11}")
                .html();
        assertThat(html)
                .contains(">link.rate</text>", ">2G</text>", ">depth 10</text>", "From depth 11 on", "rate 2G, depth")
                .doesNotContain("NaN");
    }

    @Test
    void aLargeNetworkIsSummarized() throws IOException {
        String html = Scenarios.run("""
            duration: 100us
            hosts: [h1..100]
            targets: [t]
            switches: [s]
            links: [h1..100 -- s, t -- s]
            workloads: {w: {host: h1, target: t}}
            """).html();
        assertThat(html).contains("100 hosts, from h1", "101 ports").doesNotContain("h100", "class='network'");
    }
}
