package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.rdma.link.udp.UdpOptions;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.junit.NvmeTarget;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

/** How initiators on real sockets come by UDP port 4791. */
@NvmeTarget
class RoceAddressTest {
    @Test
    void twoInitiatorsShareLoopbackWithTheTarget(EmbeddedTarget target) throws IOException {
        try (Initiator first = Initiator.open();
                Initiator second = Initiator.open()) {
            Namespace writer = first.connect(target.endpoint(), target.nqn(), HostOptions.DEFAULT)
                    .namespace(1);
            Namespace reader = second.connect(target.endpoint(), target.nqn(), HostOptions.DEFAULT)
                    .namespace(1);
            MemorySegment written = InitiatorTest.random(8192);
            MemorySegment read = Arena.ofAuto().allocate(written.byteSize());
            writer.write(0, written);
            reader.read(0, read);
            assertThat(read.mismatch(written)).isEqualTo(-1);
        }
    }

    @Test
    void aGivenAddressServesOneInitiatorAtATime(EmbeddedTarget target) throws IOException {
        InetAddress address = Loopback.randomAddress();
        try (Initiator second = Initiator.open(address, UdpOptions.DEFAULT)) {
            try (Initiator first = Initiator.open(address, UdpOptions.DEFAULT)) {
                assertThat(first.discover(target.endpoint(), HostOptions.DEFAULT))
                        .isNotEmpty();
                assertThatThrownBy(() -> second.discover(target.endpoint(), HostOptions.DEFAULT))
                        .hasMessageContaining("give another local address");
            }
            assertThat(second.discover(target.endpoint(), HostOptions.DEFAULT)).isNotEmpty();
        }
    }

    @Test
    void theTargetsOwnAddressIsRefused(EmbeddedTarget target) {
        try (Initiator initiator = Initiator.open(target.endpoint().address(), UdpOptions.DEFAULT)) {
            assertThatThrownBy(() -> initiator.discover(target.endpoint(), HostOptions.DEFAULT))
                    .hasMessageContaining("cannot share an address");
        }
    }
}
