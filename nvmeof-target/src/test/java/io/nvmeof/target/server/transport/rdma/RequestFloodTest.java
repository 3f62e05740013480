package io.nvmeof.target.server.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.cm.ConnectOptions;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.local.LocalNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.server.LoopTarget;
import io.nvmeof.target.server.VirtualDisk;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.RdmaPrivateData;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One address asks for more connections than it may have. All share one loop, so turns measure who waits for whom. */
final class RequestFloodTest {
    private static final String NQN = "nqn.2026-01.io.example:flood";
    private static final int SHARE = Limits.DEFAULT.queues() / 2;
    private static final int REQUESTS = SHARE + 500;

    private final VirtualTime time = new VirtualTime();
    private final Loop loop = time.newLoop();
    private final LocalNetwork network = new LocalNetwork();
    private final LoopTarget target = new LoopTarget(loop);
    private final Endpoint endpoint = target.listen(attach("192.0.2.1"), Endpoint.DEFAULT_PORT);
    private final ConnectionManager flooder = attach("192.0.2.66");
    private final List<CloseReason> refusals = new ArrayList<>();
    private Controller attached;

    @BeforeEach
    void attachAHost() throws IOException {
        target.addSubsystem(NQN, List.of(new VirtualDisk(time)));
        attached = connect("192.0.2.2");
    }

    @AfterEach
    void close() {
        assertThat(time.runUntil(target.close()::isDone, Duration.ofMinutes(1))).isTrue();
    }

    @Test
    void anAttachedHostIsServedBetweenTheRequests() throws IOException {
        flood();

        for (int i = 0; i < 10; i++) {
            flush(attached);
        }

        assertThat(target.queueCount()).isBetween(3, SHARE / 2);
    }

    @Test
    void theExcessIsRefusedAtOnceAndOthersStillConnect() throws IOException {
        flood();
        time.runFor(Duration.ofNanos(1));

        assertThat(refusals)
                .hasSize(REQUESTS - SHARE)
                .allMatch(reason ->
                        reason.privateData().getShort(RdmaPrivateData.REJECT_REASON) == RdmaPrivateData.NO_RESOURCES);
        flush(connect("192.0.2.3"));
    }

    @Test
    void halfOpenConnectionsCountAsQueuesForTenSeconds() throws IOException {
        flood();
        flooder.device().close();

        time.runFor(Duration.ofSeconds(9));
        assertThat(target.queueCount()).isEqualTo(2 + SHARE);
        time.runFor(Duration.ofSeconds(2));
        assertThat(target.queueCount()).isEqualTo(2);
        flush(attached);
    }

    private void flood() {
        ProtectionDomain domain = flooder.device().allocateProtectionDomain();
        QueuePairOptions shape = QueuePairOptions.of(flooder.device().createCompletionQueue(() -> {}), 1, 1);
        ConnectOptions options = ConnectOptions.DEFAULT.withPrivateData(RdmaPrivateData.request(0, 2, 1, 0));
        for (int i = 0; i < REQUESTS; i++) {
            QueuePair queuePair = domain.createQueuePair(shape);
            flooder.connect(
                    Gid.of(endpoint.address()), endpoint.port(), queuePair, options, (_, why) -> refusals.add(why));
        }
    }

    private Controller connect(String address) throws IOException {
        return Initiator.on(attach(address), time).connect(endpoint, NQN, HostOptions.DEFAULT.withoutReconnect());
    }

    private static void flush(Controller host) throws IOException {
        host.namespace(1).flush();
    }

    private ConnectionManager attach(String address) {
        return new ConnectionManager(SoftDevice.open(loop, network.attach(Gid.parse(address))));
    }
}
