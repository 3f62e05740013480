package io.nvmeof.target.server.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.LoopTarget;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Sqe;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The data buffers that stalled hosts hold, and the socket buffer that capsules must fit in. */
class ScarceBuffersTest {
    private static final String NQN = "nqn.2026-01.io.example:scarce";
    private static final int MIB = 1 << 20;
    private static final HostOptions OPTIONS = HostOptions.DEFAULT.withoutReconnect();

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private final MemorySegment data = Arena.ofAuto().allocate(MIB);
    private final BlockDevice disk = Images.memory(MIB, 512);
    private final List<CompletableFuture<Command>> stalledWrites = new ArrayList<>();
    private LoopTarget target;
    private Endpoint endpoint;
    private int lastAddress;

    ScarceBuffersTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        assertThat(time.runUntil(target.close()::isDone, Duration.ofMinutes(1))).isTrue();
        disk.close();
    }

    @ParameterizedTest
    @CsvSource({"4194304, 4096", "1064960, 4096", "901775, 2048", "300000, 1024", "183172, 0"})
    void aFullQueueOfCapsulesFitsTheLinksBuffer(int windowBytes, int offeredBytes) throws IOException {
        serve(windowBytes);
        Controller controller = connect(newNode(Link.NO_WINDOW));

        assertThat(controller.info().inCapsuleBytes()).isEqualTo(offeredBytes);
        controller.namespace(1).write(0, data.asSlice(0, 4096));
    }

    @Test
    void fetchedDataLeavesAThirdOfTheLinksBufferToCommands() throws IOException {
        serve(45 * 4096);
        Controller controller = connect(newNode(Link.NO_WINDOW));
        List<Integer> fetched = new ArrayList<>();
        network.dropIf(frame -> frame.payloadLength() == 4096 && fetched.add(frame.payloadLength()));

        for (int i = 0; i < 127; i++) {
            Command write = new Command().write(controller.namespace(1), 0, data.asSlice(0, 4096));
            var _ = controller.ioQueues().getFirst().executeAsync(write);
        }
        time.runFor(Duration.ofMillis(1));

        assertThat(fetched).hasSize(30);
    }

    @Test
    void aBystanderGetsBuffersAtOnceBesideManyStalledHosts() throws IOException {
        serve(Link.NO_WINDOW);
        Controller bystander = connect(newNode(Link.NO_WINDOW));
        stall(24, 20);

        assertThat(timeOfWrite(bystander)).isLessThan(Duration.ofMillis(1));
        time.runFor(Duration.ofMillis(2500));
        assertThat(stalledWrites).as("nobody was dropped for it").noneMatch(CompletableFuture::isDone);
    }

    @Test
    void stalledHostsThatHoldEveryBufferAreDroppedForOneThatWaits() throws IOException {
        serve(Link.NO_WINDOW);
        Controller bystander = connect(newNode(Link.NO_WINDOW));
        stall(116, 1);
        assertThat(target.bufferBytesInUse()).isEqualTo(116 * MIB);

        assertThat(timeOfWrite(bystander)).isBetween(Duration.ofSeconds(1), Duration.ofMillis(2500));
    }

    private void serve(int windowBytes) {
        ConnectionManager node = newNode(windowBytes);
        target = new LoopTarget(node.device().loop());
        target.addSubsystem(NQN, List.of(disk));
        endpoint = target.listen(node, Endpoint.DEFAULT_PORT);
    }

    /** Hosts whose commands arrive, and whose data does not. */
    private void stall(int hosts, int writesEach) throws IOException {
        Set<Gid> addresses = new HashSet<>();
        List<Controller> controllers = new ArrayList<>();
        while (controllers.size() < hosts) {
            ConnectionManager node = newNode(Link.NO_WINDOW);
            addresses.add(node.device().address());
            controllers.add(connect(node));
        }
        network.dropIf(
                frame -> frame.payloadLength() > Sqe.BYTES && addresses.stream().anyMatch(frame::isFrom));
        for (Controller controller : controllers) {
            for (int i = 0; i < writesEach; i++) {
                Command write = new Command().write(controller.namespace(1), 0, data);
                stalledWrites.add(controller.ioQueues().getFirst().executeAsync(write));
            }
        }
        time.runFor(Duration.ofMillis(20));
    }

    private Duration timeOfWrite(Controller controller) throws IOException {
        long beforeNs = time.nowNs();
        controller.namespace(1).write(0, data);
        return Duration.ofNanos(time.nowNs() - beforeNs);
    }

    private Controller connect(ConnectionManager node) throws IOException {
        return Initiator.on(node, time).connect(endpoint, NQN, OPTIONS);
    }

    private ConnectionManager newNode(int windowBytes) {
        Loop loop = time.newLoop();
        Gid address = Gid.parse("192.0.2." + ++lastAddress);
        return new ConnectionManager(SoftDevice.open(loop, network.attach(loop, address, windowBytes)));
    }
}
