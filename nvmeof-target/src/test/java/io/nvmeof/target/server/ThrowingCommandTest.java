package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A bug in one command costs its host a connection, and nobody else anything. */
class ThrowingCommandTest {
    private static final int VENDOR_WRITE = 0x81;

    enum Step {
        ADMIT,
        EXECUTE,
        RESUME
    }

    /** Closing the rig fails unless every request has been released. */
    @ParameterizedTest
    @EnumSource
    void itsRequestIsReleasedAndItsVolumeIsFree(Step failing) throws IOException {
        try (TwoPortRig rig = new TwoPortRig()) {
            rig.disk.readDelay = Duration.ofMillis(1);
            rig.control.commands().io().add(VENDOR_WRITE, new Buggy(failing));
            TestHost bystander = rig.connect("b", 2);

            CompletableFuture<Integer> lost = rig.connect("a", 1).send(TestHost.command(VENDOR_WRITE, 0, 0, 8192));
            assertThat(rig.await(lost)).isEqualTo(Status.HOST_PATH_ERROR);
            rig.await(rig.subsystem.namespace(1).volume().quiesce(() -> CompletableFuture.allOf()));
            assertThat(bystander.write(1)).isZero();
        }
    }

    private record Buggy(Step failing) implements Command {
        @Override
        public boolean admit(CommandRequest request) {
            request.expectData(8192);
            failAt(Step.ADMIT);
            return request.bindToNamespace();
        }

        @Override
        public void execute(CommandRequest request) {
            request.enterVolume();
            failAt(Step.EXECUTE);
            request.io().read(0, 1, request.data(), request.dataOffset());
            request.submitIo();
        }

        @Override
        public void resume(CommandRequest request) {
            failAt(Step.RESUME);
        }

        private void failAt(Step step) {
            if (step == failing) {
                throw new IllegalStateException("a bug");
            }
        }
    }
}
