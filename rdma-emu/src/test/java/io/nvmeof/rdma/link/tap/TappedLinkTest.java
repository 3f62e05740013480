package io.nvmeof.rdma.link.tap;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.loop.VirtualTime;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TappedLinkTest {
    @ParameterizedTest
    @EnumSource(names = {"DELAY", "REORDER"})
    void closingLeavesNoTimerBehind(Verdict.Effect effect) {
        VirtualTime time = new VirtualTime();
        Loop loop = time.newLoop();
        Verdict verdict = new Verdict(effect, Duration.ofDays(30).toNanos(), "held");
        Link inner = new SimulatedNetwork(time, 1).attach(loop, Gid.parse("192.0.2.1"));
        Link link = new TappedLink(inner, loop, () -> null, (_, _) -> verdict);
        link.start((_, _) -> {});
        link.send(link.claim(0), loop.nowNs());
        time.runFor(Duration.ofSeconds(1));
        assertThat(time.agenda().nextNs()).isEqualTo(verdict.delayNs());

        link.close();
        assertThat(time.agenda().nextNs()).isEqualTo(Task.NEVER);
    }
}
