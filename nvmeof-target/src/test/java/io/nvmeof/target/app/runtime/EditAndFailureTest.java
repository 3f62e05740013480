package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.WaitingCommand;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The one edit as a host's command uses it, and how a target stops when it cannot trust itself. */
@Timeout(60)
class EditAndFailureTest {
    private static final String NQN = "nqn.2026-01.io.example:disk";
    private static final int VENDOR_OPCODE = 0xC0;
    private static final int VENDOR_IO_OPCODE = 0x80;

    @TempDir
    Path folder;

    private ManagedTarget target;
    private Initiator initiator;
    private Controller host;

    @BeforeEach
    void start() throws IOException {
        String text = "ports: tcp://127.0.0.1:0\nsubsystems: {nqn: '" + NQN + "', namespaces: {path: a.img, size: 1M}}";
        target = ManagedTarget.open(ConfigFile.read(Files.writeString(folder.resolve("t.yaml"), text), List.of())
                .config());
        target.start();
        initiator = Initiator.open();
        host = initiator.connect(target.endpoints().getFirst(), NQN, HostOptions.DEFAULT.withoutReconnect());
    }

    @AfterEach
    void stop() {
        initiator.close();
        var _ = catchThrowable(target::close);
    }

    @Test
    void anAdminCommandEditsTheConfigurationWithoutHoldingUpTheControlLoop() throws Exception {
        Semaphore slowDisk = new Semaphore(0);
        CompletableFuture<Command> done = sendEdit(old -> {
            slowDisk.acquireUninterruptibly();
            return old.plus(NamespaceConfig.of(2, ImageOptions.Backend.MEMORY, null, 4096L, null, false));
        });
        Awaitility.await().until(slowDisk::hasQueuedThreads);
        assertThat(host.adminQueue()
                        .executeAsync(new Command().identify(Cns.CONTROLLER, 0))
                        .get()
                        .status())
                .isZero();
        assertThat(done).isNotDone();

        slowDisk.release();
        assertThat(done.get().status()).isZero();
        assertThat(target.config().subsystem(NQN).namespaces()).hasSize(2);
        assertThat(target.namespaces()).hasSize(2);
    }

    @Test
    void anEditThatDropsItsOwnHostEnds() throws Exception {
        CompletableFuture<Command> lost = sendEdit(old -> old.allow("another"));
        assertThat(Status.code(lost.get().status())).isEqualTo(Status.HOST_PATH_ERROR);
        assertThat(target.edit(config -> config).get().subsystem(NQN).allowedHosts())
                .containsExactly("another");
    }

    /** The request that meets the error is never released, so the target cannot wait for it. */
    @Test
    void anErrorInACommandStopsTheTargetAndFreesItsImages() throws Exception {
        host.namespace(1).write(0, Arena.ofAuto().allocate(512).fill((byte) 7));
        target.commands().io().add(VENDOR_IO_OPCODE, new io.nvmeof.target.server.command.Command() {
            @Override
            public boolean admit(CommandRequest request) {
                return true;
            }

            @Override
            public void execute(CommandRequest request) {
                request.onDataFetched();
            }
        });
        CompletableFuture<Command> lost =
                host.ioQueues().getFirst().executeAsync(new Command().start(VENDOR_IO_OPCODE, 1));

        assertThat(Status.code(lost.get().status())).isEqualTo(Status.HOST_PATH_ERROR);
        assertStoppedByItself("where it cannot be");
        assertThat(Files.readAllBytes(folder.resolve("a.img"))).startsWith(7);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void anErrorOnAnyLoopStopsTheTarget(int loop) throws Exception {
        target.loops().get(loop).execute(() -> {
            throw new StackOverflowError("too deep");
        });
        host.whenEnded().handle((_, _) -> true).get();
        assertStoppedByItself("too deep");
    }

    private void assertStoppedByItself(String cause) {
        target.awaitFailure();
        Awaitility.await()
                .ignoreExceptions()
                .untilAsserted(() -> Images.open(folder.resolve("a.img"), ImageOptions.defaults())
                        .close());
        assertThatThrownBy(target::close).hasMessageContainingAll("internal error", "flushed", cause);
    }

    private CompletableFuture<Command> sendEdit(UnaryOperator<SubsystemConfig> change) {
        target.commands().admin().add(VENDOR_OPCODE, new WaitingCommand() {
            @Override
            public boolean admit(CommandRequest request) {
                return true;
            }

            @Override
            protected CompletableFuture<?> start(CommandRequest request) {
                return request.session().edit(change);
            }
        });
        return host.adminQueue().executeAsync(new Command().start(VENDOR_OPCODE, 0));
    }
}
