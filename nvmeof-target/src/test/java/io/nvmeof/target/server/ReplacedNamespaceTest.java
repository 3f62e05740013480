package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.fault.Fault;
import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.server.transport.tcp.VirtualSocket;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.CommandKind;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Reservation;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** However a command waits, it never reaches a disk that has taken over its namespace's ID meanwhile. */
class ReplacedNamespaceTest {
    private static final int CONTENT = 9;

    private final TwoPortRig rig = new TwoPortRig();
    private final VirtualDisk newDisk = new VirtualDisk(rig.time);

    ReplacedNamespaceTest() {
        newDisk.fill(0, CONTENT);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    static List<FaultRule> delays() {
        return List.of(
                FaultRule.of(FaultAction.HOLD),
                FaultRule.of(FaultAction.LATENCY).delay(Duration.ofSeconds(1)));
    }

    @ParameterizedTest
    @MethodSource("delays")
    void aDelayedWriteFailsAndTheNextOneLands(FaultRule rule) throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(rule);
        CompletableFuture<Integer> write = host.send(TestHost.blocks(IoOpcode.WRITE, 0, 1, 7));
        replaceWhileHeldBy(fault);
        assertThat(rig.await(write)).isEqualTo(Status.INVALID_NAMESPACE);
        assertThat(newDisk.firstByteOf(0)).isEqualTo(CONTENT);
        assertThat(host.write(8)).isZero();
        assertThat(newDisk.firstByteOf(0)).isEqualTo(8);
    }

    @Test
    void aFusedPair() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(FaultAction.HOLD));
        CompletableFuture<List<Integer>> pair = host.compareAndWrite(1, CONTENT, 7);
        replaceWhileHeldBy(fault);
        assertThat(rig.await(pair)).containsExactly(Status.INVALID_NAMESPACE, Status.FUSED_COMMAND_FAILED);
        assertThat(newDisk.firstByteOf(0)).isEqualTo(CONTENT);
    }

    @Test
    void aFormat() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(FaultAction.HOLD).opcode(CommandKind.FORMAT_NVM));
        CompletableFuture<Command> format =
                host.controller.adminQueue().executeAsync(TestHost.command(AdminOpcode.FORMAT_NVM, 0, 0, 0));
        replaceWhileHeldBy(fault);
        assertThat(Status.code(rig.await(format).status())).isEqualTo(Status.INVALID_NAMESPACE);
        assertThat(newDisk.firstByteOf(0)).isEqualTo(CONTENT);
    }

    @Test
    void aRegistration() throws IOException {
        TestHost host = rig.connect("a", 1);
        Fault fault = rig.faults.add(FaultRule.of(FaultAction.HOLD));
        CompletableFuture<Integer> registration =
                host.send(TestHost.withKeys(IoOpcode.RESERVATION_REGISTER, Reservation.REGISTER, 0, 0xA));
        replaceWhileHeldBy(fault);
        assertThat(rig.await(registration)).isEqualTo(Status.INVALID_NAMESPACE);
        assertThat(rig.subsystem.namespace(1).volume().reservations().keys()).isEmpty();
    }

    @Test
    void aWriteInTheBacklogOfAHostThatIsNotReading() {
        try (StreamRig tcp = new StreamRig()) {
            VirtualSocket host = tcp.ioQueue();
            host.setRoomBytes(0);
            host.send(PausedTargetTest.blockCommand(IoOpcode.READ, 0, 0));
            tcp.settle();
            host.send(PausedTargetTest.blockCommand(IoOpcode.WRITE, 0, 7));
            tcp.settle();
            replaceIn(tcp.subsystem);
            host.setRoomBytes(Long.MAX_VALUE);
            expectOnlyALaterWriteToLand(tcp, host);
        }
    }

    @Test
    void aWriteWhoseCapsuleIsHalfThere() {
        try (StreamRig tcp = new StreamRig()) {
            VirtualSocket host = tcp.ioQueue();
            byte[] write = PausedTargetTest.blockCommand(IoOpcode.WRITE, 0, 7);
            host.send(Arrays.copyOf(write, 100));
            tcp.settle();
            replaceIn(tcp.subsystem);
            host.send(Arrays.copyOfRange(write, 100, write.length));
            expectOnlyALaterWriteToLand(tcp, host);
        }
    }

    private void expectOnlyALaterWriteToLand(StreamRig tcp, VirtualSocket host) {
        tcp.settle();
        assertThat(List.of(tcp.disk.firstByteOf(0), newDisk.firstByteOf(0))).containsExactly(0, CONTENT);
        host.send(PausedTargetTest.blockCommand(IoOpcode.WRITE, 0, 8));
        tcp.settle();
        assertThat(newDisk.firstByteOf(0)).isEqualTo(8);
    }

    private void replaceWhileHeldBy(Fault fault) {
        rig.settle();
        assertThat(fault.heldCommands()).isOne();
        replaceIn(rig.subsystem);
        fault.remove();
    }

    private void replaceIn(Subsystem subsystem) {
        var _ = subsystem.removeNamespace(1);
        subsystem.addNamespace(1, newDisk);
    }
}
