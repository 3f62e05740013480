package io.nvmeof.target.app.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.junit.NvmeTarget;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

@NvmeTarget(transport = NvmeTarget.Via.IN_PROCESS, size = "1M", namespaces = 3, api = true)
class MetricsTest {
    private final byte[] block = new byte[512];

    @Test
    void eachNamespaceThatWasUsedHasItsOwnLatency(EmbeddedTarget target, Controller host) throws IOException {
        target.faults().add(FaultRule.of(FaultAction.LATENCY).namespace(2).delay(Duration.ofMillis(50)));
        target.faults().add(FaultRule.of(FaultAction.STATUS).namespace(3));
        host.namespace(1).read(0, block);
        host.namespace(1).write(0, block);
        host.namespace(2).read(0, block);
        assertThatThrownBy(() -> host.namespace(3).read(0, block)).isInstanceOf(IOException.class);

        assertThat(MetricValues.of(target, "namespace_latency_seconds_count")).containsExactly(2.0, 1.0);
        assertThat(MetricValues.of(target, "namespace_latency_seconds_sum{nsid=\"2\"")
                        .getFirst())
                .isGreaterThanOrEqualTo(0.05);
        assertThat(MetricValues.of(target, "io_latency_seconds_count")).containsExactly(4.0);
    }

    @Test
    void aHostsTrafficAddsUpOverItsConnections(EmbeddedTarget target) throws IOException {
        HostOptions alice = HostOptions.DEFAULT.withHostNqn("alice");
        try (Controller first = target.connect(alice)) {
            first.namespace(1).write(0, new byte[4096]);
        }
        Namespace again = target.connect(alice).namespace(2);
        again.write(0, block);
        again.read(0, block);
        target.connect(alice.withHostNqn("b\"o\\b")).namespace(1).read(0, new byte[1024]);

        assertThat(MetricValues.of(target, "host_write_commands_total")).containsExactly(2.0, 0.0);
        assertThat(MetricValues.of(target, "host_written_bytes_total{host=\"alice\"}"))
                .containsExactly(4608.0);
        assertThat(MetricValues.of(target, "host_read_commands_total")).containsExactly(1.0, 1.0);
        assertThat(MetricValues.of(target, "host_read_bytes_total{host=\"b\\\"o\\\\b\"}"))
                .containsExactly(1024.0);
    }
}
