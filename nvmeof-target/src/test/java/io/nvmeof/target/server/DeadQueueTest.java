package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.spec.Commands.Dsm;
import io.nvmeof.target.spec.Copy;
import io.nvmeof.target.spec.IoOpcode;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A command of several steps takes no further one once its queue has ended, since its host may have written anew. */
final class DeadQueueTest {
    private static final Duration STEP = Duration.ofSeconds(1);
    private static final int NEWER = 0x42;

    @Test
    void aDeallocateLeavesItsLaterRanges() throws IOException {
        Command command = new Command().data(Arena.ofAuto().allocate(2L * Dsm.RANGE_BYTES));
        Dsm.encodeDeallocate(command.sqe(), 1, 2);
        Dsm.putRange(command.dataBuffer(), 0, 8, 1);
        Dsm.putRange(command.dataBuffer(), 1, 0, 1);
        assertThat(blockZeroAfterOutliving(command)).isEqualTo(NEWER);
    }

    @Test
    void aCopyDoesNotWrite() throws IOException {
        Command command = TestHost.command(IoOpcode.COPY, 0, 0, Copy.RANGE_BYTES);
        command.dataBuffer().putLong(Copy.RANGE_LBA, 8);
        assertThat(blockZeroAfterOutliving(command)).isEqualTo(NEWER);
    }

    /** Drops the host during the command's first step. It connects again and writes block 0. */
    private static int blockZeroAfterOutliving(Command command) throws IOException {
        try (TwoPortRig rig = new TwoPortRig()) {
            TestHost host = rig.connect("a", 1);
            rig.disk.readDelay = STEP;
            rig.disk.writeDelay = STEP;
            var _ = host.send(command);
            rig.settle();
            assertThat(rig.disk.inFlight).isOne();
            var _ = rig.registry.disconnect(
                    TwoPortRig.NQN, rig.registry.controllers().getFirst().id());
            rig.disk.writeDelay = Duration.ZERO;
            assertThat(rig.connect("a", 2).write(NEWER)).isZero();
            rig.time.runFor(STEP.multipliedBy(3));
            return rig.disk.firstByteOf(0);
        }
    }
}
