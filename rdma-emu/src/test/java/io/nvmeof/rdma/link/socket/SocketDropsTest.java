package io.nvmeof.rdma.link.socket;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SocketDropsTest {
    @Test
    void theCureIsWhateverKeepsTheBufferSmall() {
        assertThat(SocketDrops.warning("a socket", 212_992, 4 << 20))
                .contains("208 KiB", "sysctl -w net.core.rmem_max=4194304")
                .doesNotContain("--socket-buffer");
        assertThat(SocketDrops.warning("a socket", 65_536, 65_536)).contains("64 KiB", "raise --socket-buffer");
    }
}
