package io.nvmeof.target.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.transport.tcp.VirtualSocket;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.Commands.ReadWrite;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Sqe;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A target that has stood still, as under SIGSTOP, reads its sockets before it blames a host. */
class PausedTargetTest {
    private static final int KEEP_ALIVE_MS = 5000;
    private static final byte[] KEEP_ALIVE =
            StreamRig.capsule(Sqe.allocate().start(AdminOpcode.KEEP_ALIVE, 0), new byte[0]);

    private final StreamRig rig = new StreamRig();

    @AfterEach
    void close() {
        rig.close();
    }

    /** The shorter pause ends just as the time runs out. */
    @ParameterizedTest
    @ValueSource(ints = {KEEP_ALIVE_MS, 12_000})
    void aKeepAliveThatWaitsInTheSocketCounts(int pauseMs) {
        VirtualSocket host = rig.adminQueue(KEEP_ALIVE_MS);
        sendDuringPause(Duration.ofMillis(pauseMs), host, KEEP_ALIVE);
        assertThat(host.isOpen()).isTrue();
    }

    @Test
    void itAlsoCountsIfOnlyTheReactorStoodStill() {
        VirtualSocket host = rig.adminQueue(KEEP_ALIVE_MS);
        rig.reactor.pause();
        host.send(KEEP_ALIVE);
        rig.time.runFor(Duration.ofSeconds(12));
        rig.reactor.resume();
        rig.time.runFor(Duration.ofSeconds(3));
        assertThat(host.isOpen()).isTrue();
    }

    @Test
    void aHostThatWasSilentIsStillDropped() {
        VirtualSocket host = rig.adminQueue(KEEP_ALIVE_MS);
        sendDuringPause(Duration.ofSeconds(12), host);
        assertThat(host.isOpen()).isFalse();
    }

    @Test
    void aHandshakeAndAConnectCount() {
        VirtualSocket host = rig.open();
        sendDuringPause(Duration.ofMinutes(1), host, StreamRig.icRequest(), StreamRig.connect(0, 0));
        assertThat(host.isOpen()).isTrue();
    }

    @Test
    void theRestOfACommandsDataCounts() {
        VirtualSocket host = rig.ioQueue();
        byte[] write = blockCommand(IoOpcode.WRITE, 0, 7);
        host.send(Arrays.copyOf(write, 100));
        rig.settle();
        sendDuringPause(Duration.ofMinutes(1), host, Arrays.copyOfRange(write, 100, write.length));
        assertThat(rig.disk.firstByteOf(0)).isEqualTo(7);
    }

    @Test
    void theSecondHalfOfAFusedCommandCounts() {
        VirtualSocket host = rig.ioQueue();
        host.send(blockCommand(IoOpcode.COMPARE, Sqe.FUSE_FIRST, 0));
        rig.settle();
        sendDuringPause(Duration.ofSeconds(12), host, blockCommand(IoOpcode.WRITE, Sqe.FUSE_SECOND, 7));
        assertThat(rig.disk.firstByteOf(0)).isEqualTo(7);
    }

    /** As at a breakpoint in a test that has a target of its own. A command's packets are on their way meanwhile. */
    @Test
    void anRdmaHostInTheSameProcessCarriesOn() throws IOException {
        SimulatedNetwork network = new SimulatedNetwork(rig.time, 1);
        LoopTarget target = new LoopTarget(rig.reactor);
        target.addSubsystem(TwoPortRig.NQN, List.of(new VirtualDisk(rig.time)));
        Endpoint endpoint = target.listen(node(network, "192.0.2.1"), Endpoint.DEFAULT_PORT);
        try (Initiator initiator = Initiator.on(node(network, "192.0.2.2"), rig.time)) {
            var host = initiator.connect(endpoint, TwoPortRig.NQN, TwoPortRig.options("a"));
            var write = host.ioQueues().getFirst().executeAsync(TestHost.blocks(IoOpcode.WRITE, 0, 64, 7));
            rig.time.runFor(Duration.ofNanos(1));
            assertThat(write).isNotDone();
            sendDuringPause(Duration.ofMinutes(2), rig.open());
            assertThat(write.getNow(null).succeeded()).isTrue();
            assertThat(host.whenEnded()).isNotDone();
        }
        assertThat(rig.time.runUntil(target.close()::isDone, Duration.ofMinutes(1)))
                .isTrue();
    }

    private ConnectionManager node(SimulatedNetwork network, String address) {
        return new ConnectionManager(SoftDevice.open(rig.reactor, network.attach(rig.reactor, Gid.parse(address))));
    }

    static byte[] blockCommand(int opcode, int fuse, int value) {
        Sqe sqe = Sqe.allocate();
        ReadWrite.encode(sqe, opcode, 1, 0, 1, 0);
        sqe.flags(fuse);
        byte[] data = new byte[VirtualDisk.BLOCK];
        Arrays.fill(data, (byte) value);
        return StreamRig.capsule(sqe, data);
    }

    private void sendDuringPause(Duration pause, VirtualSocket host, byte[]... segments) {
        rig.controlLoop.pause();
        rig.reactor.pause();
        Arrays.stream(segments).forEach(host::send);
        rig.time.runFor(pause);
        rig.controlLoop.resume();
        rig.reactor.resume();
        rig.time.runFor(Duration.ofSeconds(3));
    }
}
