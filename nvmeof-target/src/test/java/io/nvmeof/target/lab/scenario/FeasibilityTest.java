package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FeasibilityTest {
    private static final String PAIR = """
        duration: 1ms
        hosts: [h]
        targets: [t]
        switches: [s]
        links: [h -- s, t -- s]
        workloads:
          w: {host: h, target: t, bs: 4k}
        """;

    /** Each is run anyway, and so is a neighbour that the check lets through. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        link: {delay: %s}                                            | 700ms | 550ms | shorten the links
        link: {delay: 100us}, nic: {ack-timeout: %s}                 | 33us  | 66us  | raise ack-timeout
        target: {disk: {iops: 1}}, workload: {depth: %s}             | 40    | 25    | lower depth or bs
        link: {rate: 1M}, workload: {depth: 255, queues: %s}         | 4     | 1     | lower depth or bs
        """)
    void whatIsRefusedWouldFail(String change, String bad, String good, String cure) throws IOException {
        assertThatThrownBy(() -> Scenarios.parse(PAIR + "variants: {v: {" + change.formatted(bad) + "}}"))
                .hasMessageStartingWith("test.yaml:7: workloads.w: in the variant 'v', ")
                .hasMessageContaining(cure);
        List<Results.Run> runs = Scenarios.run(PAIR
                        + "variants: {bad: {run-anyway: true, %s}, good: {%s}}"
                                .formatted(change.formatted(bad), change.formatted(good)))
                .results()
                .variants();
        assertThat(runs.getFirst().workloads().getFirst().errors()).isPositive();
        assertThat(runs.getLast().workloads().getFirst().errors()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {host: h1..300, target: t1, queues: 16, bs: 4k} | t1 would need 5100 queues
        {host: h1..999, target: t1, queues: 3, depth: 255, bs: 512} | there is memory for 524288
        {pattern: all-reduce, host: h1..1000}          | shorten the duration
        {pattern: flows, host: h1..1000, load: 90%}    | shorten the duration
        """)
    void whatIsTooLargeIsRefusedAtItsWorkload(String workload, String explanation) {
        assertThatThrownBy(() -> Scenarios.parse("""
            duration: 10s
            hosts: h1..1000
            targets: t1
            leaf-spine: {leaves: 20, spines: 2}
            workloads:
              light: {pattern: all-reduce, host: h1..1000, gap: 10ms}
              heavy: %s
            """.formatted(workload)))
                .hasMessageStartingWith("test.yaml:7: workloads.heavy: ")
                .hasMessageContaining(explanation);
    }

    @Test
    void aSwitchsProblemIsReportedAtItsPfc() {
        assertThatThrownBy(() -> Scenarios.parse(PAIR + """
            link: {length: 100km}
            switch:
              buffer: 1MiB
              pfc: on
            """))
                .hasMessageStartingWith("test.yaml:11: switch.pfc: s needs ")
                .hasMessageContaining("enlarge the buffer");
    }
}
