package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Property;
import io.nvmeof.target.spec.RdmaPrivateData;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InitiatorTest {
    private static final HostOptions ONCE = HostOptions.DEFAULT.withoutReconnect();

    private final FakeRdmaTarget target = new FakeRdmaTarget();
    private final FakeSubsystem subsystem = target.subsystem;
    private final VirtualTime time = target.time;
    private final List<Command> completed = new ArrayList<>();

    @Test
    void splitsLongTransfersAndShutsDownInOrder() throws IOException {
        Controller controller = target.connect(ONCE);
        MemorySegment written = random(300 * 1024);
        MemorySegment read = Arena.ofAuto().allocate(written.byteSize());
        controller.namespace(1).write(3, written);
        controller.namespace(1).read(3, read);
        assertThat(read.mismatch(written)).isEqualTo(-1);
        assertThat(MemorySegment.ofArray(subsystem.disk)
                        .asSlice(3 * 512, read.byteSize())
                        .mismatch(written))
                .isEqualTo(-1);

        submitWrites(controller, 100);
        controller.close();
        time.runFor(Duration.ofSeconds(1));
        assertThat(completed).hasSize(100).allMatch(Command::succeeded);
        assertThat(subsystem.configuration & Property.CC_SHUTDOWN_MASK).isEqualTo(Property.CC_SHUTDOWN_NORMAL);
        assertThat(target.connections).isEmpty();
        assertThat(controller
                        .adminQueue()
                        .execute(new Command().identify(Cns.CONTROLLER, 0))
                        .status())
                .isEqualTo(Status.HOST_ABORTED);
    }

    @Test
    void putsDataInTheCapsuleOnlyAtLowDepth() throws IOException {
        Controller controller = target.connect(ONCE);
        List<Integer> types = new ArrayList<>();
        subsystem.before = exchange -> types.add(exchange.sqe.sglType());
        submitWrites(controller, 5);
        time.runFor(Duration.ofMillis(10));
        assertThat(types).containsExactly(0x01, 0x01, 0x01, 0x40, 0x40);
    }

    @Test
    void keepsAliveWhileAnEventRequestWaits() throws IOException {
        Controller controller = target.connect(ONCE);
        AtomicInteger keepAlives = new AtomicInteger();
        subsystem.before = exchange -> keepAlives.addAndGet(exchange.sqe.opcode() == AdminOpcode.KEEP_ALIVE ? 1 : 0);
        controller.adminQueue().submit(new Command().start(AdminOpcode.ASYNC_EVENT_REQUEST, 0), completed::add);
        time.runFor(Duration.ofSeconds(101));
        assertThat(keepAlives).hasValue(20);
        assertThat(completed).isEmpty();
        controller.close();
        assertThat(completed).extracting(Command::status).containsExactly(Status.HOST_ABORTED);
    }

    @Test
    void aSilentTargetIsNoticedWhileIdle() throws IOException {
        Controller controller = target.connect(ONCE);
        subsystem.before = exchange -> exchange.unanswered = true;
        time.runFor(Duration.ofSeconds(16));
        assertThat(controller.whenEnded().getNow("")).contains("did not answer Keep Alive within 10 s");
    }

    @Test
    void resubmitsAfterAReconnectAndCompletesEachCommandOnce() throws IOException {
        Controller controller = target.connect(HostOptions.DEFAULT.withIoQueues(3));
        subsystem.before = exchange -> exchange.unanswered = exchange.is(IoOpcode.WRITE);
        List<Command> commands = submitWrites(controller, 200);
        time.runFor(Duration.ofSeconds(1));
        target.manager.stopListening(FakeRdmaTarget.ENDPOINT.port());
        target.disconnectAll();
        time.runFor(Duration.ofSeconds(10));
        commands.addAll(submitWrites(controller, 10));
        assertThat(completed).isEmpty();

        subsystem.before = _ -> {};
        target.listen();
        time.runFor(Duration.ofSeconds(100));
        assertThat(completed).containsExactlyInAnyOrderElementsOf(commands).allMatch(Command::succeeded);
        assertThat(controller.reconnectCount()).isOne();
        assertThat(target.connections).hasSize(4);
    }

    @Test
    void refusesAnotherDiskAfterAReconnect() throws IOException {
        Controller controller = target.connect(HostOptions.DEFAULT);
        subsystem.uuid = new UUID(3, 4);
        target.disconnectAll();
        assertThatThrownBy(() -> controller.namespace(1).write(0, random(512))).hasMessageContaining("another disk");
        assertThat(MemorySegment.ofArray(subsystem.disk).get(ValueLayout.JAVA_LONG_UNALIGNED, 0))
                .isZero();
    }

    @Test
    void aCommandThatAlwaysTimesOutFailsAfterItsAttempts() throws IOException {
        Controller controller = target.connect(HostOptions.DEFAULT.withCommandAttempts(3));
        AtomicInteger flushes = new AtomicInteger();
        subsystem.before =
                exchange -> exchange.unanswered = exchange.is(IoOpcode.FLUSH) && flushes.incrementAndGet() > 0;
        assertThatThrownBy(controller.namespace(1)::flush).hasMessageEndingWith("did not answer Flush within 30 s");
        assertThat(flushes).hasValue(3);
        controller.namespace(1).write(0, random(512));
    }

    @Test
    void givesUpReconnecting() throws IOException {
        Controller controller = target.connect(HostOptions.DEFAULT);
        target.network.dropIf(_ -> true);
        assertThatThrownBy(controller.namespace(1)::flush).hasMessageContaining("gave up reconnecting after 60 s");
        assertThat(Duration.ofNanos(time.nowNs())).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(75));
    }

    @Test
    void closingDuringAReconnectAbortsWhatWaits() throws IOException {
        Controller controller = target.connect(HostOptions.DEFAULT);
        target.network.dropIf(_ -> true);
        submitWrites(controller, 50);
        time.runFor(Duration.ofSeconds(7));
        target.initiator.close();
        assertThat(completed).hasSize(50).allMatch(command -> command.status() == Status.HOST_ABORTED);
        assertThatThrownBy(() -> target.connect(ONCE)).hasMessage("the initiator was closed");
    }

    @Test
    void namesWhyItCannotConnect() {
        assertThatThrownBy(() -> target.initiator.connect(FakeRdmaTarget.ENDPOINT, "nqn.wrong", ONCE))
                .isInstanceOf(CommandException.class)
                .hasMessageContaining("has no subsystem 'nqn.wrong'");
        target.manager.listen(1, request -> request.reject(RdmaPrivateData.reject(RdmaPrivateData.NO_RESOURCES)));
        assertThatThrownBy(() -> target.initiator.discover(FakeRdmaTarget.ENDPOINT.withPort(1), ONCE))
                .hasMessageContaining("no resources");
        assertThatThrownBy(() -> target.initiator.discover(Endpoint.parse("rdma://192.0.2.9"), ONCE))
                .hasMessageStartingWith("cannot connect to rdma://192.0.2.9:4420: no answer");
        assertThat(target.connections).isEmpty();
    }

    @Test
    void aPathThatDropsLargeFramesIsNamedAndCanBeAvoided() throws IOException {
        target.network.impair(Impairments.NONE.withMaxPayloadBytes(1024));
        assertThatThrownBy(() -> target.connect(ONCE)).hasMessageContaining("path MTU of 4096");
        assertThat(Duration.ofNanos(time.nowNs())).isLessThan(Duration.ofSeconds(6));
        target.connect(ONCE.withMaxPathMtu(PathMtu.MTU_1024)).namespace(1).write(0, random(65536));
    }

    @Test
    void aResponseToNothingEndsTheConnection() throws IOException {
        Controller controller = target.connect(ONCE);
        subsystem.after = exchange -> exchange.sqe.commandId(exchange.sqe.commandId() ^ 0x1000);
        assertThatThrownBy(controller.namespace(1)::flush).hasMessageContaining("not outstanding");
    }

    @Test
    void aResponseThatInvalidatesAnotherCommandsKeyEndsTheConnection() throws IOException {
        Controller controller = target.connect(ONCE);
        subsystem.before = exchange -> {
            exchange.unanswered = true;
            target.invalidatedKey = _ -> exchange.sqe.sglKey();
            subsystem.before = _ -> {};
        };
        Namespace disk = controller.namespace(1);
        controller.ioQueues().getFirst().submit(new Command().read(disk, 0, random(512)), completed::add);
        assertThatThrownBy(() -> disk.read(0, random(512))).hasMessageContaining("invalidated the wrong key");
    }

    @Test
    void readsADiscoveryLogAgainIfItChanged() throws IOException {
        IntConsumer add = i -> subsystem.discoveryLog.add(
                DiscoveryEntry.of(FakeRdmaTarget.ENDPOINT, DiscoveryEntry.SUBTYPE_NVM, 0, i, "nqn." + i));
        IntStream.range(0, 9).forEach(add);
        subsystem.after = exchange -> {
            if (exchange.sqe.opcode() == AdminOpcode.GET_LOG_PAGE && subsystem.discoveryLog.size() == 9) {
                add.accept(9);
            }
        };
        assertThat(target.initiator.discover(FakeRdmaTarget.ENDPOINT, ONCE))
                .hasSize(10)
                .isEqualTo(subsystem.discoveryLog);
    }

    @Test
    void aRawQueueSendsOnlyWhatItIsGiven() throws IOException {
        List<Sqe> seen = new ArrayList<>();
        subsystem.before = exchange -> seen.add(exchange.sqe);
        RawQueue queue = target.initiator.openRawQueue(FakeRdmaTarget.ENDPOINT, 0, 32, ONCE);
        ConnectData data = new ConnectData(ONCE.hostId(), ConnectData.ANY_CONTROLLER, FakeSubsystem.NQN, "host");
        queue.execute(new Command().connect(0, 0, 2000, data).beforeSend(sqe -> sqe.dword(15, 7)))
                .check();
        time.runFor(Duration.ofMinutes(1));
        assertThat(seen).hasSize(1);
        assertThat(IntStream.of(10, 11, 12, 15).map(seen.getFirst()::dword)).containsExactly(0, 0, 2000, 7);
        target.disconnectAll();
        time.runFor(Duration.ofSeconds(1));
        assertThat(queue.whenEnded().getNow("")).contains("disconnected");
    }

    private List<Command> submitWrites(Controller controller, int count) throws IOException {
        List<Command> commands = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            commands.add(new Command().write(controller.namespace(1), i, random(512)));
            controller.ioQueues().get(i % controller.ioQueues().size()).submit(commands.getLast(), completed::add);
        }
        return commands;
    }

    static MemorySegment random(int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(length).nextBytes(bytes);
        return Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, bytes);
    }
}
