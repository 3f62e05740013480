package io.nvmeof.target.lab.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.nvmeof.target.lab.report.Results;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Holds the model to figures that were measured on two ns-3 models, with one seed, over the last 50 ms of 100. H is
 * alibaba-edu/High-Precision-Congestion-Control at 9f4be2a9, and Z is bobzhuyb/ns3-rdma at e8a27d02.
 */
class ReferenceTest {
    @Test
    void anIncastAt100GAgreesWithH() throws IOException {
        List<Results.Run> runs = run("reference-h.yaml");
        assertThat(runs.getFirst().workloads().getFirst().gbps()).isCloseTo(93.09, withinPercentage(2));
        assertIncast(runs.get(1), 92.6, 201_000);
        assertIncast(runs.get(2), 92.2, 346_000);
        Results.Run pfcAlone = runs.getLast();
        assertThat(pfcAlone.totals().pauses() * 1e6 / pfcAlone.durationNs())
                .as("pauses a millisecond")
                .isCloseTo(301, withinPercentage(15));
    }

    @Test
    void anIncastAt40GAgreesWithZ() throws IOException {
        List<Results.Run> runs = run("reference-z.yaml");
        assertIncast(runs.getFirst(), 36.8, 19_000);
        assertIncast(runs.getLast(), 35.6, 65_000);
    }

    @Test
    void theVictimOfPfcAgreesWithBoth() throws IOException {
        List<Results.Run> runs = run("reference-victim.yaml");
        assertVictim(runs.get(0), 4.62, 0.639);
        assertVictim(runs.get(1), 7.43, 1);
        assertVictim(runs.get(2), 5.42, 0.733);
    }

    /** Over 5 ms after 2 for HPCC, and 20 after 10 for TIMELY. H gives its queues in whole KB, and samples them in time. */
    @Test
    void hpccAndTimelyAgreeWithH() throws IOException {
        List<Results.Run> runs = run("reference-echoes.yaml");
        assertTail(runs.get(0), 84.5, 1_000);
        assertTail(runs.get(1), 83.7, 5_000);
        assertTail(runs.get(2), 83.4, 812_000);
        assertTail(runs.get(3), 82.2, 1_260_000);
    }

    /** Its frames have fewer bytes of headers than ours, so this compares shares of the rate without loss. */
    @Test
    void selectiveRepeatAgreesWithTheIrnOfConWeave() throws IOException {
        List<Double> gbps = run("reference-irn.yaml").stream()
                .map(run -> run.workloads().getFirst().gbps())
                .toList();
        assertThat(gbps.get(1) / gbps.getFirst()).isCloseTo(0.913, withinPercentage(5));
        assertThat(gbps.get(2) / gbps.getFirst()).isCloseTo(0.573, withinPercentage(5));
    }

    private static void assertTail(Results.Run run, double gbps, double p99QueueBytes) {
        assertThat(run.workloads().getFirst().gbps()).as(run.name()).isCloseTo(gbps, withinPercentage(2));
        assertThat((double) Scenarios.link(run, "tor", "reader").p99QueueBytes())
                .as(run.name())
                .isCloseTo(p99QueueBytes, within(Math.max(1000, p99QueueBytes / 10)));
    }

    private static void assertIncast(Results.Run run, double gbps, double meanQueueBytes) {
        assertThat(run.workloads().getFirst().gbps()).as(run.name()).isCloseTo(gbps, withinPercentage(2));
        assertThat(Scenarios.link(run, "tor", "reader").meanQueueBytes())
                .as(run.name())
                .isCloseTo(meanQueueBytes, withinPercentage(10));
    }

    private static void assertVictim(Results.Run run, double gbps, double othersFairness) {
        assertThat(run.workloads().getLast().gbps()).as(run.name()).isCloseTo(gbps, withinPercentage(15));
        assertThat(run.workloads().getFirst().fairness()).as(run.name()).isCloseTo(othersFairness, within(0.01));
    }

    private static List<Results.Run> run(String name) throws IOException {
        try (InputStream file = ReferenceTest.class.getResourceAsStream(name)) {
            return Scenarios.run(new String(file.readAllBytes(), StandardCharsets.UTF_8))
                    .results()
                    .variants();
        }
    }
}
