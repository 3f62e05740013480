package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.IdentifyController;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No write is sent while a lost controller could still carry out an older one. */
final class LostWriteTest {
    private static final HostOptions NO_KEEP_ALIVE = HostOptions.DEFAULT.withKeepAliveTimeout(Duration.ZERO);

    private final FakeRdmaTarget target = new FakeRdmaTarget();
    private final List<Duration> arrivals = new ArrayList<>();
    private Duration oldControllerEnds = Duration.ofDays(1);

    /** The first I/O command is never answered. */
    @BeforeEach
    void holdTheFirstCommand() {
        target.subsystem.before = exchange -> {
            if (exchange.queueId != 0 && !exchange.sqe.isFabrics()) {
                exchange.unanswered = arrivals.isEmpty();
                arrivals.add(now());
            } else if (isConnect(exchange) && exchange.queueId > 1) {
                exchange.skipped = true;
                exchange.status = Status.CONNECT_INVALID_PARAMETERS;
                exchange.result = now().compareTo(oldControllerEnds) < 0
                        ? ConnectData.invalidInCommand(Commands.Connect.QUEUE_ID)
                        : ConnectData.invalidInData(ConnectData.CONTROLLER_ID);
            }
        };
    }

    @ParameterizedTest
    @ValueSource(ints = {IoOpcode.WRITE, IoOpcode.WRITE_ZEROES, IoOpcode.DATASET_MANAGEMENT, IoOpcode.COPY})
    void aChangeIsSentAgainOnlyOnceTheOldControllerIsGone(int opcode) throws IOException {
        oldControllerEnds = Duration.ofSeconds(10);
        assertThat(loseCommand(HostOptions.DEFAULT, opcode).succeeded()).isTrue();
        assertThat(arrivals.get(1)).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(11));
    }

    @Test
    void aTargetThatHasRestartedGetsTheWriteAtOnce() throws IOException {
        oldControllerEnds = Duration.ZERO;
        loseCommand(NO_KEEP_ALIVE, IoOpcode.WRITE);
        assertThat(arrivals.get(1)).isLessThan(Duration.ofMillis(1200));
    }

    @ParameterizedTest
    @ValueSource(ints = {IoOpcode.READ, IoOpcode.FLUSH})
    void aCommandThatChangesNothingWaitsForNothing(int opcode) throws IOException {
        loseCommand(HostOptions.DEFAULT, opcode);
        assertThat(arrivals.get(1)).isLessThan(Duration.ofMillis(1200));
    }

    @Test
    void aTargetThatNeverTellsIsGivenThreeOfItsOwnKeepAlivePeriodsAndItsQuiesceTime() throws IOException {
        target.subsystem.after = exchange -> {
            if (exchange.queueId == 0
                    && exchange.sqe.opcode() == AdminOpcode.IDENTIFY
                    && Commands.Identify.cns(exchange.sqe) == Cns.CONTROLLER) {
                new UnsafeBuffer(exchange.data).putShort(IdentifyController.KAS, (short) 60);
                new UnsafeBuffer(exchange.data).putShort(IdentifyController.CQT, (short) 4000);
            }
        };
        loseCommand(HostOptions.DEFAULT, IoOpcode.WRITE);
        assertThat(arrivals.get(1)).isBetween(Duration.ofSeconds(3 * 12 + 4), Duration.ofSeconds(41));
    }

    @Test
    void withoutKeepAliveTimeProvesNothing() throws IOException {
        Command write = loseCommand(NO_KEEP_ALIVE, IoOpcode.WRITE);
        assertThat(write.status()).isEqualTo(Status.HOST_PATH_ERROR);
        assertThat(write.describeOutcome()).contains("lost with writes unanswered");
        assertThatThrownBy(() -> target.connect(NO_KEEP_ALIVE)).hasMessageContaining("lost with writes unanswered");
        assertThat(arrivals).hasSize(1);
    }

    @Test
    void aWriteThatTimedOutWaitsToo() throws IOException {
        oldControllerEnds = Duration.ofSeconds(40);
        target.connect(HostOptions.DEFAULT).namespace(1).write(0, InitiatorTest.random(512));
        assertThat(arrivals.get(1)).isBetween(Duration.ofSeconds(40), Duration.ofSeconds(41));
    }

    @Test
    void aFailedWriteThatTheCallerRepeatsOnAFreshControllerWaitsButOtherHostsDoNot() throws IOException {
        oldControllerEnds = Duration.ofSeconds(10);
        HostOptions once = HostOptions.DEFAULT.withoutReconnect();
        assertThat(loseCommand(once, IoOpcode.WRITE).status()).isEqualTo(Status.HOST_PATH_ERROR);
        target.connect(once.withHostNqn("nqn.2026-01.io.example:other"));
        assertThat(now()).isLessThan(Duration.ofSeconds(1));

        target.connect(once).namespace(1).write(0, InitiatorTest.random(512));
        assertThat(arrivals.get(1)).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(11));
    }

    @Test
    void closingDuringTheWaitLeavesNothingOpen() throws IOException {
        CompletableFuture<Command> write = sendAndDisconnect(HostOptions.DEFAULT, IoOpcode.WRITE);
        target.time.runFor(Duration.ofSeconds(3));
        target.initiator.close();
        target.time.runFor(Duration.ofMinutes(1));
        assertThat(write.resultNow().status()).isEqualTo(Status.HOST_ABORTED);
        assertThat(target.connections).isEmpty();
    }

    private Command loseCommand(HostOptions options, int opcode) throws IOException {
        CompletableFuture<Command> done = sendAndDisconnect(options, opcode);
        target.time.runUntil(done::isDone, Duration.ofMinutes(5));
        return done.resultNow();
    }

    private CompletableFuture<Command> sendAndDisconnect(HostOptions options, int opcode) throws IOException {
        CommandQueue queue = target.connect(options).ioQueues().getFirst();
        CompletableFuture<Command> done = queue.executeAsync(new Command().start(opcode, 1));
        target.time.runFor(Duration.ofMillis(10));
        target.disconnectAll();
        return done;
    }

    private static boolean isConnect(FakeSubsystem.Exchange exchange) {
        return exchange.sqe.isFabrics() && exchange.sqe.fabricsType() == FabricsType.CONNECT;
    }

    private Duration now() {
        return Duration.ofNanos(target.time.nowNs());
    }
}
