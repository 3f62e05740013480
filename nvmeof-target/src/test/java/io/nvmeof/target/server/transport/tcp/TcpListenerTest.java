package io.nvmeof.target.server.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.embed.TargetBuilder;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.Test;

final class TcpListenerTest {
    /** An address of its own, so that fixed ports are free. */
    private final String address = Loopback.randomAddress().getHostAddress();

    @Test
    void theDiscoveryPortOffersNothingElse() throws IOException {
        try (EmbeddedTarget target = start("tcp://" + address, "tcp://" + address + ":4421");
                RawHost host = new RawHost(Endpoint.parse("tcp://" + address + ":8009"))) {
            assertThat(target.endpoints()).extracting(Endpoint::port).containsExactly(4420, 4421);
            host.initialize(0, 0);
            assertThat(TcpRig.connect(host, TcpRig.NQN, 0, ConnectData.ANY_CONTROLLER, 0)
                            .status())
                    .isEqualTo(Status.CONNECT_INVALID_PARAMETERS | Status.DO_NOT_RETRY);
            assertThat(TcpRig.connect(host, Nqn.DISCOVERY, 0, ConnectData.ANY_CONTROLLER, 0)
                            .status())
                    .isZero();
        }
    }

    @Test
    void aBusyDiscoveryPortIsNoFailureButABusyDataPortIs() throws IOException {
        try (ServerSocket _ = new ServerSocket(TcpPdu.DISCOVERY_PORT, 1, InetAddress.ofLiteral(address));
                EmbeddedTarget _ = start("tcp://" + address)) {
            assertThatThrownBy(() -> start("tcp://" + address + ":4421", "tcp://" + address))
                    .hasMessageStartingWith("cannot listen on tcp://" + address + ":4420: the port is in use");
            start("tcp://" + address + ":4421").close();
        }
    }

    @Test
    void anyFreePortLeavesTheDiscoveryPortAlone() throws IOException {
        try (EmbeddedTarget target = start("tcp://" + address + ":0");
                ServerSocket _ = new ServerSocket(TcpPdu.DISCOVERY_PORT, 1, InetAddress.ofLiteral(address))) {
            assertThat(target.endpoints().getFirst().port()).isPositive();
        }
    }

    @Test
    void thePortIsFreeAgainAtOnce() throws IOException {
        for (int run = 0; run < 2; run++) {
            EmbeddedTarget target = start("tcp://" + address);
            try (RawHost host = new RawHost(target.endpoints().getFirst())) {
                host.initialize(0, 0);
                target.close();
                assertThat(host.isAtEnd()).isTrue();
            }
        }
    }

    @Test
    void aForeignAddressIsNamed() {
        assertThatThrownBy(() -> start("tcp://203.0.113.77"))
                .hasMessageStartingWith(
                        "cannot listen on tcp://203.0.113.77:4420: that is not an address of this machine");
    }

    private static EmbeddedTarget start(String... urls) throws IOException {
        TargetBuilder builder =
                EmbeddedTarget.builder().nqn(TcpRig.NQN).memory(1 << 20).allowAnyHost();
        List.of(urls).forEach(builder::listen);
        return builder.start();
    }
}
