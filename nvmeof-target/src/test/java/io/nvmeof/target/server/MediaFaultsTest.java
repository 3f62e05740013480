package io.nvmeof.target.server;

import static io.nvmeof.target.fault.FaultAction.BAD_BLOCKS;
import static io.nvmeof.target.fault.FaultAction.CORRUPT_DATA;
import static io.nvmeof.target.fault.FaultAction.POWER_LOSS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.server.volume.Statistic;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.CommandKind;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Bad blocks, silent corruption and power loss. */
class MediaFaultsTest {
    private final TwoPortRig rig = new TwoPortRig();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void badBlocksHealOneByOne() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(BAD_BLOCKS).blocks(10, 12));
        assertThat(run(host, IoOpcode.READ, 0, 10)).isZero();
        assertThat(run(host, IoOpcode.READ, 13, 10)).isZero();
        for (int opcode : List.of(IoOpcode.READ, IoOpcode.COMPARE, IoOpcode.VERIFY)) {
            assertThat(run(host, opcode, 0, 11)).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        }
        assertThat(rig.subsystem.namespace(1).volume().total(Statistic.MEDIA_ERRORS))
                .isEqualTo(3);

        assertThat(run(rig.connect("b", 2), IoOpcode.WRITE, 8, 4)).isZero();
        assertThat(run(host, IoOpcode.READ, 8, 4)).isZero();
        assertThat(run(host, IoOpcode.READ, 8, 5)).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        assertThat(run(host, IoOpcode.WRITE_ZEROES, 12, 1)).isZero();
        assertThat(run(host, IoOpcode.READ, 0, 32)).isZero();
        assertThat(fault.hits()).isEqualTo(4);
    }

    @Test
    void aFormatHealsBadBlocks() throws IOException {
        TestHost host = rig.connect("a", 1);
        rig.faults.add(FaultRule.of(BAD_BLOCKS).blocks(0, 0));
        assertThat(host.read()).isEqualTo(Status.UNRECOVERED_READ_ERROR);
        assertThat(host.admin(TestHost.command(AdminOpcode.FORMAT_NVM, 0, 0, 0)).status())
                .isZero();
        assertThat(host.read()).isZero();
    }

    @Test
    void corruptsWhatIsReadOrWhatIsStored() throws IOException {
        TestHost host = rig.connect("a", 1);
        rig.disk.readDelay = Duration.ofMillis(1);
        rig.faults.add(FaultRule.of(CORRUPT_DATA).blocks(2, 2).count(1));
        assertThat(run(host, IoOpcode.WRITE, 0, 4)).isZero();
        assertThat(setBitsInEachBlock(host)).containsExactly(0, 0, 1, 0);
        assertThat(setBitsInEachBlock(host)).containsOnly(0);

        rig.faults.add(FaultRule.of(CORRUPT_DATA).opcode(CommandKind.WRITE).blocks(1, 9));
        assertThat(run(host, IoOpcode.WRITE, 0, 4)).isZero();
        rig.faults.clear();
        assertThat(setBitsInEachBlock(host)).containsExactly(0, 1, 0, 0);
    }

    @Test
    void aPowerLossUndoesOnlyWhatWasNotFlushed() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS));
        write(host, 0, 4, 1, false);
        assertThat(host.run(new Command().start(IoOpcode.FLUSH, 1))).isZero();
        write(host, 0, 2, 2, false);
        write(host, 1, 4, 3, false);
        write(host, 2, 1, 4, true);
        assertThat(run(host, IoOpcode.WRITE_ZEROES, 3, 1)).isZero();
        assertThat(firstBytes(5)).containsExactly(2, 3, 4, 0, 3);

        rig.await(fault.cutPower());
        assertThat(firstBytes(5)).containsExactly(1, 1, 4, 1, 0);
        assertThat(rig.registry.controllers()).isEmpty();
        assertThat(fault.isActive()).isTrue();
    }

    @Test
    void aShutdownFlushes() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS));
        write(host, 0, 1, 7, false);
        host.controller.close();
        rig.await(fault.cutPower());
        assertThat(firstBytes(1)).containsExactly(7);
    }

    @Test
    void aPowerLossTearsAWriteBetweenItsBlocks() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS).tear(true).count(1));
        write(host, 0, 64, 1, false);
        rig.await(fault.cutPower());
        assertThat(firstBytes(64)).containsOnly(0, 1);
        assertThatThrownBy(fault::cutPower).hasMessageContaining("has ended");
    }

    @Test
    void aPowerLossFailsIfItCannotPutBlocksBack() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS).count(1));
        write(host, 5, 1, 1, false);
        rig.disk.badBlock = 5;
        assertThatThrownBy(() -> rig.await(fault.cutPower()))
                .cause()
                .isInstanceOf(IOException.class)
                .hasMessageEndingWith("namespace 1 of " + TwoPortRig.NQN + " from block 5 on: io-error");
        assertThat(fault.isActive()).isFalse();
        assertThat(rig.connect("a", 1).read()).isZero();
    }

    @Test
    void aFullCacheWritesItselfBack() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS));
        int blocksInAMebibyte = 2048;
        rig.disk.fill(0, 1);
        rig.disk.fill(64L * blocksInAMebibyte, 1);
        for (long mebibyte = 0; mebibyte <= 64; mebibyte++) {
            assertThat(run(host, IoOpcode.WRITE_ZEROES, mebibyte * blocksInAMebibyte, blocksInAMebibyte))
                    .isZero();
        }
        rig.await(fault.cutPower());
        assertThat(rig.disk.firstByteOf(0)).isZero();
        assertThat(rig.disk.firstByteOf(64L * blocksInAMebibyte)).isOne();
    }

    /** Two hosts write their own block, with rising values and some flushes, until the nth command cuts the power. */
    @Test
    void whateverWasFlushedSurvivesAtAnyMoment() throws IOException {
        rig.disk.writeDelay = Duration.ofNanos(70_000);
        int lost = 0;
        for (int nth = 1; nth <= 30; nth++) {
            rig.disk.fill(0, 0);
            rig.disk.fill(1, 0);
            List<Writer> writers =
                    List.of(new Writer(rig.connect("a", 1), 0, 2), new Writer(rig.connect("b", 2), 1, 5));
            Fault fault = rig.faults.add(FaultRule.of(POWER_LOSS).nth(nth));
            writers.forEach(writer -> writer.write(1));
            rig.time.runFor(Duration.ofSeconds(1));
            assertThat(fault.isActive()).isFalse();
            for (Writer writer : writers) {
                assertThat(rig.disk.firstByteOf(writer.block))
                        .as("cut at %d", nth)
                        .isGreaterThanOrEqualTo(writer.flushed);
                lost += rig.disk.firstByteOf(writer.block) < writer.written ? 1 : 0;
            }
        }
        assertThat(lost).isPositive();
    }

    private static final class Writer {
        final TestHost host;
        final int block;
        final int flushInterval;
        int written;
        int flushed;

        Writer(TestHost host, int block, int flushInterval) {
            this.host = host;
            this.block = block;
            this.flushInterval = flushInterval;
        }

        void write(int value) {
            then(TestHost.blocks(IoOpcode.WRITE, block, 1, value), () -> {
                written = value;
                if (value % flushInterval != 0) {
                    write(value + 1);
                    return;
                }
                then(new Command().start(IoOpcode.FLUSH, 1), () -> {
                    flushed = value;
                    write(value + 1);
                });
            });
        }

        private void then(Command command, Runnable next) {
            var _ = host.send(command).thenAccept(status -> {
                if (status == Status.SUCCESS) {
                    next.run();
                }
            });
        }
    }

    private static int run(TestHost host, int opcode, long block, int count) {
        return host.run(TestHost.blocks(opcode, block, count, 0));
    }

    private static void write(TestHost host, long block, int count, int value, boolean fua) {
        Command write = TestHost.blocks(IoOpcode.WRITE, block, count, value);
        MemorySegment data = write.data();
        Commands.ReadWrite.encode(
                write.sqe(), IoOpcode.WRITE, 1, block, count, fua ? Commands.ReadWrite.FORCE_UNIT_ACCESS : 0);
        assertThat(host.run(write.data(data))).isZero();
    }

    private List<Integer> firstBytes(int blocks) {
        return IntStream.range(0, blocks).mapToObj(rig.disk::firstByteOf).toList();
    }

    private static List<Integer> setBitsInEachBlock(TestHost host) {
        Command read = TestHost.blocks(IoOpcode.READ, 0, 4, 0);
        assertThat(host.run(read)).isZero();
        return IntStream.range(0, 4)
                .mapToObj(block -> read.data().asSlice((long) block * VirtualDisk.BLOCK, VirtualDisk.BLOCK))
                .map(block -> BitSet.valueOf(block.asByteBuffer()).cardinality())
                .toList();
    }
}
