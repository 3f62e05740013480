package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PortSettingsTest {
    private static final String INCAST = """
        warm-up: 500us
        duration: 500us
        hosts: h
        targets: t1..3
        switches: s
        links: [h -- s, t1..3 -- s]
        workload: {host: h, depth: 64}
        """;

    /** Choudhury and Hahne: n ports each settle at alpha / (1 + n alpha) of the buffer. */
    @ParameterizedTest
    @CsvSource({"t1..2, 2, 1/8, 0.125", "t1..3, 3, 1/8, 0.125", "t1..3, 3, 2, 2"})
    void portsSettleAtTheirShareOfTheFreeBuffer(String targets, int count, String written, double alpha)
            throws IOException {
        Results.Run run = run(INCAST + """
            switch: {buffer: 8MiB, pfc: {alpha: %s, headroom: 64KiB}}
            workloads: {w: {target: %s}}
            """.formatted(written, targets));
        double sharedBytes = (8 << 20) - 4 * (64 << 10);
        assertThat(Scenarios.link(run, "s", "h").meanQueueBytes())
                .isCloseTo(sharedBytes * count * alpha / (1 + count * alpha), withinPercentage(3));
        assertThat(run.totalsWithWarmUp().drops()).isZero();
    }

    @Test
    void aWrittenXoffCapsTheShare() throws IOException {
        Results.Run run = run(INCAST + """
            switch: {pfc: {alpha: 1, xoff: 100000}}
            workloads: {w: {target: t1..2}}
            """);
        assertThat(Scenarios.link(run, "s", "h").meanQueueBytes()).isBetween(130_000.0, 230_000.0);
    }

    @Test
    void onlyTheLosslessPortsPause() throws IOException {
        Results.Run run = run(INCAST + """
            switch: {buffer: 1MiB, pfc: on, ports: {t3: {pfc: off}}}
            workloads: {w: {target: t1..3}}
            """);
        assertThat(Scenarios.link(run, "s", "t1").pauses()).isPositive();
        assertThat(Scenarios.link(run, "s", "t3").pauses()).isZero();
        assertThat(run.totalsWithWarmUp().dropsByCause()).containsOnlyKeys("buffer-full");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ecn: on                                         | true
        ecn: {priorities: [5]}                          | false
        ecn: {classes: {3: off}}                        | false
        ecn: {kmin: 1M, kmax: 2M}                       | false
        ecn: {kmin: 1M, kmax: 2M, classes: {3: {kmin: 0, pmax: 1}}} | true
        ecn: {kmin: 1M, kmax: 2M, classes: {5: {kmin: 0, pmax: 1}}} | false
        ports: {h: {ecn: on}}                           | true
        ports: {t1..3: {ecn: on}}                       | false
        """)
    void aQueueIsMarkedByTheSettingsOfItsPortAndClass(String settings, boolean marked) throws IOException {
        Results.Run run = run(INCAST + """
            switch: {pfc: on, %s}
            nic: {dcqcn: {min-rate: 90G}}
            workloads: {w: {target: t1..2}}
            """.formatted(settings));
        assertThat(Scenarios.link(run, "s", "h").marks() > 0).isEqualTo(marked);
    }

    private static Results.Run run(String yaml) throws IOException {
        return Scenarios.run(yaml).results().variants().getFirst();
    }
}
