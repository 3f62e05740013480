package io.nvmeof.target.server;

import static io.nvmeof.target.server.TestHost.blocks;
import static io.nvmeof.target.server.TestHost.half;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fused Compare and Write, Format NVM, Copy and Verify. */
class ExclusiveCommandsTest {
    private final TwoPortRig rig = new TwoPortRig();
    private final VirtualDisk disk = rig.disk;
    private TestHost a;
    private TestHost b;

    @BeforeEach
    void connect() throws IOException {
        a = rig.connect("a", 1);
        b = rig.connect("b", 2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 128})
    void ofTwoRacingHostsExactlyOneWins(int blockCount) {
        disk.readDelay = Duration.ofMillis(1);
        disk.writeDelay = Duration.ofMillis(2);
        for (int value = 0; value < 5; value++) {
            CompletableFuture<List<Integer>> first = a.compareAndWrite(blockCount, value, value + 1);
            CompletableFuture<List<Integer>> second = b.compareAndWrite(blockCount, value, value + 1);
            assertThat(List.of(rig.await(first), rig.await(second)))
                    .containsExactlyInAnyOrder(List.of(0, 0), List.of(0x285, 0x09));
        }
        assertThat(disk.firstByteOf(blockCount - 1)).isEqualTo(5);
    }

    @Test
    void aWriteFromAReactorThatIsNewToTheNamespaceWaitsForThePair() {
        disk.readDelay = Duration.ofSeconds(1);
        CompletableFuture<List<Integer>> pair = a.compareAndWrite(1, 0, 1);
        rig.settle();
        assertThat(b.write(2)).isZero();
        assertThat(rig.await(pair)).containsExactly(0, 0);
        assertThat(disk.firstByteOf(0)).isEqualTo(2);
    }

    @Test
    void pairsThatNeedMoreThanTheHostsBuffersAllFinish() throws IOException {
        TestHost host = rig.connect(TwoPortRig.options("c").withIoQueues(4), 1, TwoPortRig.NQN);
        List<CompletableFuture<Command>> halves = new ArrayList<>();
        for (int i = 0; i < 4 * 40; i++) {
            var queue = host.controller.ioQueues().get(i % 4);
            halves.add(queue.executeAsync(half(Sqe.FUSE_FIRST, 128, 0)));
            halves.add(queue.executeAsync(half(Sqe.FUSE_SECOND, 128, 0)));
        }
        halves.forEach(half -> assertThat(rig.await(half).status()).isZero());
    }

    @Test
    void aFaultyHalfFailsItsPartner() {
        assertThat(rig.await(a.sendTogether(half(Sqe.FUSE_FIRST, 1, 0), half(Sqe.FUSE_SECOND, 2, 1))))
                .containsExactly(0x09, Status.INVALID_FIELD);
        assertThat(rig.await(a.compareAndWrite(129, 0, 1))).containsExactly(0x14, 0x09);
        Command shortData = half(Sqe.FUSE_FIRST, 2, 0).data(Arena.ofAuto().allocate(512));
        assertThat(rig.await(a.sendTogether(shortData, half(Sqe.FUSE_SECOND, 2, 1))))
                .containsExactly(Status.INVALID_SGL_LENGTH, 0x09);
        assertThat(disk.firstByteOf(0)).isZero();
    }

    @Test
    void aHostDroppedAtAnyPointOfAPairLeavesTheNamespaceFree() throws IOException {
        disk.readDelay = Duration.ofNanos(20_000);
        for (int delayUs = 0; delayUs < 200; delayUs += 7) {
            TestHost doomed = rig.connect("c", 1);
            var _ = doomed.compareAndWrite(64, 0, 0);
            var _ = doomed.send(half(Sqe.FUSE_FIRST, 1, 0));
            rig.time.runFor(Duration.ofNanos(delayUs * 1000L));
            rig.await(rig.registry.disconnect(
                    TwoPortRig.NQN, doomed.controller.info().controllerId()));
            assertThat(b.read()).isZero();
        }
    }

    @Test
    void formatErasesEvenWhatWasBeingWritten() {
        disk.fill(1000, 5);
        assertThat(format(1)).isEqualTo(Status.INVALID_FORMAT);
        assertThat(format(2 << 9)).isEqualTo(Status.INVALID_FIELD);
        assertThat(disk.firstByteOf(1000)).isEqualTo(5);
        disk.writeDelay = Duration.ofSeconds(1);
        CompletableFuture<Integer> write = b.send(blocks(IoOpcode.WRITE, 0, 1, 7));
        rig.settle();
        disk.writeDelay = Duration.ZERO;
        assertThat(format(1 << 9)).isZero();
        assertThat(rig.await(write)).isZero();
        assertThat(List.of(disk.firstByteOf(0), disk.firstByteOf(1000))).containsOnly(0);
    }

    @Test
    void commandsThatWaitForTheNamespaceChangeNothingOnceTheirHostIsDropped() {
        disk.fill(0, 5);
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        var _ = rig.subsystem.namespace(1).volume().quiesce(() -> gate);
        var _ = a.controller.adminQueue().executeAsync(TestHost.command(AdminOpcode.FORMAT_NVM, 0, 0, 0));
        var _ = a.send(TestHost.withKeys(IoOpcode.RESERVATION_REGISTER, 0, 0, 0xA));
        rig.settle();

        CompletableFuture<Void> drained =
                rig.registry.disconnect(TwoPortRig.NQN, a.controller.info().controllerId());
        gate.complete(true);
        rig.await(drained);

        assertThat(disk.firstByteOf(0)).isEqualTo(5);
        assertThat(rig.subsystem.namespace(1).volume().reservations().keys()).isEmpty();
    }

    @Test
    void aPairWhoseHostIsDroppedDuringItsCompareWritesNothing() {
        disk.readDelay = Duration.ofSeconds(1);
        var _ = a.compareAndWrite(1, 0, 1);
        rig.settle();

        rig.await(rig.registry.disconnect(TwoPortRig.NQN, a.controller.info().controllerId()));

        assertThat(disk.firstByteOf(0)).isZero();
    }

    @Test
    void copyJoinsItsRangesEvenOverThemselves() {
        IntStream.range(0, 6).forEach(block -> disk.fill(block, 10 + block));
        assertThat(a.run(copy(1, 3, 1, 0, 3))).isZero();
        assertThat(a.run(copy(0, 5, 1, 1 << 21, 1))).isEqualTo(Status.LBA_OUT_OF_RANGE);
        assertThat(a.run(copy((1 << 21) - 1, 0, 2))).isEqualTo(Status.LBA_OUT_OF_RANGE);
        assertThat(a.run(copy(0, 5, 2048, 5, 1))).isEqualTo(0x183);
        assertThat(IntStream.range(0, 6).map(disk::firstByteOf)).containsExactly(10, 13, 10, 11, 12, 15);
    }

    @Test
    void verifyReadsExactlyItsRange() {
        disk.badBlock = 5000;
        assertThat(a.run(blocks(IoOpcode.VERIFY, 0, 5000, 0))).isZero();
        assertThat(a.run(blocks(IoOpcode.VERIFY, 0, 5001, 0))).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        assertThat(a.run(blocks(IoOpcode.VERIFY, 1 << 21, 1, 0))).isEqualTo(Status.LBA_OUT_OF_RANGE);
    }

    private int format(int dword10) {
        return Status.code(
                a.admin(TestHost.command(AdminOpcode.FORMAT_NVM, dword10, 0, 0)).status());
    }

    /** The sources are pairs of a first block and a count. */
    private static Command copy(int destination, int... sources) {
        int ranges = sources.length / 2;
        Command command = TestHost.command(IoOpcode.COPY, destination, 0, ranges * 32);
        command.sqe().dword(12, ranges - 1);
        for (int i = 0; i < ranges; i++) {
            command.dataBuffer().putLong(i * 32 + 8, sources[2 * i]);
            command.dataBuffer().putShort(i * 32 + 16, (short) (sources[2 * i + 1] - 1));
        }
        return command;
    }
}
