package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.target.document.DocumentException;
import io.nvmeof.target.lab.report.Outcome;
import io.nvmeof.target.lab.report.Results;
import io.nvmeof.target.lab.report.Sheet;
import io.nvmeof.target.lab.sweep.RunCost;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SweepTest {
    private static final String PAIR = """
        duration: 1ms
        hosts: [h]
        targets: [t]
        switches: [s]
        links: [h -- s, t -- s]
        workloads: {w: {host: h, target: t}}
        """;

    @Test
    void eachPointGivesWhatAScenarioWrittenThatWayGives() throws IOException {
        Results swept = Scenarios.run(PAIR + """
            link: {rate: 40G, jitter: 1us}
            sweep: {link.rate: [10G, 25G], workloads: {w: {depth: 1..2}}, seed: [7, 9]}
            """).results();

        assertThat(swept.sweep())
                .containsExactly(
                        entry("link.rate", List.of("10G", "25G")), entry("workloads.w.depth", List.of("1", "2")));
        assertThat(swept.variants())
                .extracting(run -> run.point().values() + " " + run.seed())
                .containsExactly(
                        "[10G, 1] 7",
                        "[10G, 1] 9",
                        "[10G, 2] 7",
                        "[10G, 2] 9",
                        "[25G, 1] 7",
                        "[25G, 1] 9",
                        "[25G, 2] 7",
                        "[25G, 2] 9");
        Results.Run alone = Scenarios.run(PAIR + "link: {rate: 25G, jitter: 1us}\nworkload: {depth: 1}\nseed: 9\n")
                .results()
                .variants()
                .getFirst();
        assertThat(swept.variants().get(5).workloads())
                .isEqualTo(alone.workloads())
                .isNotEqualTo(swept.variants().get(4).workloads());
    }

    @Test
    void theBytesAreTheSameWithAnyNumberOfThreads() throws IOException {
        Scenario scenario = Scenarios.parse(PAIR + """
            link: {rate: 25G, jitter: 2us, loss: 1%}
            nic: {min-timeout: 50us, dcqcn: on}
            switch: {ecn: {kmin: 0, kmax: 20k, pmax: 50%}}
            workload: {rw: randrw}
            sweep: {workload.bs: [64k, 4k], seed: 1..2}
            variants: {long: {duration: 3ms}, short: }
            """);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Outcome together = scenario.run(1, null, 4, _ -> threads.add(Thread.currentThread()));

        assertThat(threads).hasSizeGreaterThan(1);
        assertThat(allOutput(together)).isEqualTo(allOutput(scenario.run(1, null, 1, _ -> {})));
    }

    @Test
    void aVariantWinsOverTheSweepAndSoCanBeItsBaseline() throws IOException {
        List<Results.Run> runs = Scenarios.run(PAIR + """
            sweep: {link.rate: [10G, 20G]}
            variants: {swept: , fixed: {link: {rate: 5G}}}
            """).results().variants();
        assertThat(runs)
                .extracting(run -> Math.round(run.workloads().getFirst().gbps() / 5))
                .containsExactly(2L, 4L, 1L, 1L);
    }

    @Test
    void theLessonShowsWhatItsTextSays() throws IOException {
        Scenario lesson = Scenario.read(
                Scenarios.SHIPPED.resolve("ecn-tuning.yaml"), List.of("seed=1", "switch.ecn.kmax=10k,160k,2560k"));
        List<Results.Run> runs = lesson.run(1, null, 2, _ -> {}).results().variants();
        List<Double> bulkGbps =
                runs.stream().map(run -> run.workloads().getFirst().gbps()).toList();
        List<Double> probeUs = runs.stream()
                .map(run -> run.workloads().getLast().latencyUs().p50())
                .toList();

        assertThat(runs).allMatch(Results.Run::settled);
        assertThat(bulkGbps.subList(0, 3)).isSorted();
        assertThat(bulkGbps.get(1) / bulkGbps.getLast()).isBetween(0.95, 0.97);
        assertThat(probeUs.get(0)).isGreaterThan(2 * probeUs.get(1));
        assertThat(probeUs.get(2))
                .isGreaterThan(10 * probeUs.get(1))
                .isCloseTo(probeUs.getLast(), withinPercentage(15));
    }

    @Test
    void aKeyThatChangesNothingIsPointedOut() throws IOException {
        assertThat(Scenarios.run(PAIR + "sweep: {link.rate: [1G, 2G], workload.host: [x, y]}")
                        .summary())
                .contains("workload.host changed nothing")
                .doesNotContain("link.rate changed nothing");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        {link.rat: [1G, 2G]}                                    | did you mean 'rate'?
        {lnk.rate: [1G, 2G]}                                    | did you mean 'link'?
        {link.rate: [1G, 2]}                                    | link.rate: write a rate in bits per second
        {link.rate: []}                                         | needs a list of values
        {link.rate: [1G, 1G]}                                   | has 1G twice
        {link.rate: [1G], link: {Rate: [2G]}}                   | is swept twice
        {seed: [a]}                                             | is not a whole number
        {seed: 5..1}                                            | counts upwards
        {seed: 1..999999999999}                                 | at most 1000 values
        {seed: 1..100, workload.depth: 1..11}                   | makes 11 x 100 runs, and 1000 is the most; use fewer
        {switch.pfc.xon: [1k, 1M]}                              | (in the sweep, at switch.pfc.xon=1M)
        [link.rate]                                             | expected keys with values
        """)
    void aMistakeIsExplainedAtItsLineBeforeAnythingRuns(String sweep, String explanation) {
        assertThatThrownBy(() -> Scenarios.parse(PAIR + "sweep: " + sweep + "\n"))
                .isInstanceOf(DocumentException.class)
                .hasMessageStartingWith("test.yaml:7: ")
                .hasMessageContaining(explanation);
    }

    @Test
    void aSweepThatNoVariantWouldFeelIsRefused() {
        assertThatThrownBy(
                        () -> Scenarios.parse(PAIR + "sweep: {link.rate: [1G, 2G]}\nvariants: {v: {link: {rate: 3G}}}"))
                .hasMessageContainingAll("test.yaml:7: ", "every variant sets this itself");
    }

    @Test
    void resultsThatWouldNotFitInMemoryAreRefused() {
        assertThatThrownBy(() -> Scenarios.parse("""
            duration: 1ms
            hosts: [h1..16]
            targets: [t1..16]
            switches: [s]
            links: [h1..16 -- s, t1..16 -- s]
            workloads: {w: {host: h1..16, target: t1..16}}
            sweep: {seed: 1..500}
            """))
                .hasMessageContainingAll(
                        "test.yaml:7: sweep: makes 500 runs, but the results of only 100 ", "split the sweep");
    }

    @Test
    void largeRunsTakeTurnsInASmallHeap() {
        RunCost large = RunCost.of(6000, 1000, 0, 512 << 20);
        assertThat(large.fitting(1L << 30, 64L << 30)).isOne();
        assertThat(large.fitting(16L << 30, 64L << 30)).isGreaterThan(4);
        assertThat(large.fitting(16L << 30, 4L << 30)).isOne();
    }

    private static String allOutput(Outcome outcome) throws IOException {
        StringWriter text = new StringWriter();
        text.append(outcome.summary()).append(outcome.json()).append(outcome.html());
        for (Sheet sheet : Sheet.values()) {
            sheet.write(outcome.results(), text);
        }
        return text.toString();
    }
}
