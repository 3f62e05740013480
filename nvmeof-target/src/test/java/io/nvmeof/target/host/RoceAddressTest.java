package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.Images;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.runtime.Target;
import io.nvmeof.target.runtime.TargetOptions;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How initiators on real sockets come by UDP port 4791. */
class RoceAddressTest {
    private static final String NQN = "nqn.2026-01.io.example:addresses";

    private final Endpoint endpoint = new Endpoint(Transport.RDMA, randomLoopback(), Endpoint.DEFAULT_PORT);
    private Target target;

    @BeforeEach
    void start() throws IOException {
        target = Target.open(
                TargetOptions.defaults().withEndpoints(List.of(endpoint)).withReactors(1));
        target.addSubsystem(NQN, List.of(Images.memory(1 << 20, 512)));
        target.start();
    }

    @AfterEach
    void stop() throws IOException {
        target.close();
    }

    @Test
    void twoInitiatorsShareLoopbackWithTheTarget() throws IOException {
        try (Initiator first = Initiator.open();
                Initiator second = Initiator.open()) {
            Namespace writer = first.connect(endpoint, NQN, HostOptions.DEFAULT).namespace(1);
            Namespace reader =
                    second.connect(endpoint, NQN, HostOptions.DEFAULT).namespace(1);
            MemorySegment written = InitiatorTest.random(8192);
            MemorySegment read = Arena.ofAuto().allocate(written.byteSize());
            writer.write(0, written);
            reader.read(0, read);
            assertThat(read.mismatch(written)).isEqualTo(-1);
        }
    }

    @Test
    void aGivenAddressServesOneInitiatorAtATime() throws IOException {
        InetAddress address = randomLoopback();
        try (Initiator second = Initiator.open(address, UdpOptions.DEFAULT)) {
            try (Initiator first = Initiator.open(address, UdpOptions.DEFAULT)) {
                assertThat(first.discover(endpoint, HostOptions.DEFAULT)).isNotEmpty();
                assertThatThrownBy(() -> second.discover(endpoint, HostOptions.DEFAULT))
                        .hasMessageContaining("give another local address");
            }
            assertThat(second.discover(endpoint, HostOptions.DEFAULT)).isNotEmpty();
        }
    }

    @Test
    void theTargetsOwnAddressIsRefused() {
        try (Initiator initiator = Initiator.open(endpoint.address(), UdpOptions.DEFAULT)) {
            assertThatThrownBy(() -> initiator.discover(endpoint, HostOptions.DEFAULT))
                    .hasMessageContaining("cannot share an address");
        }
    }

    private static InetAddress randomLoopback() {
        return InetAddress.ofLiteral(ThreadLocalRandom.current()
                .ints(3, 1, 255)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(".", "127.", "")));
    }
}
