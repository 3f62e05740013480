package io.nvmeof.rdma.example;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.RdmaDevice;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class RpingTest {
    private static final Gid SERVER = Gid.parse("192.0.2.1");

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private final ConnectionManager server = attach(SERVER);
    private final ConnectionManager client = attach(Gid.parse("192.0.2.2"));

    @ParameterizedTest
    @CsvSource({"1, 0", "64, 0", "65535, 0", "10000, 0.05"})
    void pingsComeBack(int bytes, double loss) {
        network.impair(Impairments.NONE.withLoss(loss));
        CompletableFuture<Integer> echoed = Rping.serve(server);
        CompletableFuture<Integer> verified = Rping.ping(client, SERVER, 50, bytes);
        time.runUntil(() -> echoed.isDone() && verified.isDone(), Duration.ofMinutes(1));
        assertThat(verified).isCompletedWithValue(50);
        assertThat(echoed).isCompletedWithValue(50);
    }

    @Test
    void aClientWithNoServerFails() {
        CompletableFuture<Integer> verified = Rping.ping(client, SERVER, 1, 64);
        time.runUntil(verified::isDone, Duration.ofMinutes(1));
        assertThat(verified).isCompletedExceptionally();
    }

    private ConnectionManager attach(Gid address) {
        Loop loop = time.newLoop();
        RdmaDevice device = SoftDevice.open(
                loop, network.attach(loop, address), DeviceOptions.defaults().withSeed(1));
        return new ConnectionManager(device, new SplittableRandom(address.low()));
    }
}
