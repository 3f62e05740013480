package io.nvmeof.target.app.cli.serve;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.spec.Endpoint;
import java.net.SocketException;
import org.junit.jupiter.api.Test;

class ServeBannerTest {
    @Test
    void aLinkLocalAddressShowsWhereTheHostsInterfaceGoes() throws SocketException {
        Endpoint endpoint = Endpoint.parse("tcp://[fe80::1%7]");

        assertThat(ServeBanner.connectLine(endpoint, "a"))
                .startsWith("nvme connect -t tcp -a fe80::1%INTERFACE -s 4420 -n a  # INTERFACE is the host's");
        assertThat(endpoint).hasToString("tcp://[fe80::1%7]:4420");
    }
}
