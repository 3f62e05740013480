package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.server.transport.tcp.VirtualSocket;
import io.nvmeof.target.spec.IoOpcode;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LatencyTest {
    private static final byte[] READ = PausedTargetTest.blockCommand(IoOpcode.READ, 0, 0);

    private final StreamRig rig = new StreamRig();
    private final VirtualSocket host = rig.ioQueue();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aReadThatIsAnsweredInOneTurnTakesThatTurnsTime() {
        host.send(READ);
        rig.settle();
        assertThat(rig.processor.meter().latencies().totalNs()).isEqualTo(PausableLoop.TURN_NS);
        assertThat(rig.processor.meter().latencies().commandsIn(0)).isOne();
    }

    @Test
    void timeInTheBacklogCounts() {
        Duration stall = Duration.ofSeconds(3);
        host.setRoomBytes(0);
        host.send(READ);
        rig.settle();
        host.send(READ);
        rig.time.runFor(stall);
        host.setRoomBytes(Long.MAX_VALUE);
        rig.settle();
        assertThat(rig.processor.meter().latencies().totalNs()).isEqualTo(stall.toNanos() + 2 * PausableLoop.TURN_NS);
    }
}
