package io.nvmeof.target.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndpointTest {
    @ParameterizedTest
    @CsvSource({
        "rdma://192.0.2.1, rdma://192.0.2.1:4420",
        "TCP://127.0.0.1:8009/, tcp://127.0.0.1:8009",
        "rdma://[::1]:4420, rdma://[::1]:4420",
        "tcp://[::]:0, tcp://[::]:0",
        "tcp://[2001:DB8:0:0:1:0:0:1], tcp://[2001:db8::1:0:0:1]:4420",
        "tcp://[2001:0:0:10:0:0:0:0], tcp://[2001:0:0:10::]:4420",
        "tcp://[2001:db8:0:1:1:1:1:1], tcp://[2001:db8:0:1:1:1:1:1]:4420"
    })
    void printsTheShortestForm(String url, String expected) {
        assertThat(Endpoint.parse(url)).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "192.0.2.1, is not rdma://ADDRESS",
        "rdma://::1, in brackets",
        "rdma://127.0.0.1:, is not rdma://ADDRESS",
        "fc://127.0.0.1, roce1:// or tcp://",
        "tcp://127.0.0.1:65536, goes up to 65535",
        "tcp://127.1, not an IPv4 address",
        "tcp://127.0.0.256, not an IPv4 address",
        "tcp://[1:2], not an IPv6 address"
    })
    void namesWhatIsWrong(String url, String cause) {
        assertThatThrownBy(() -> Endpoint.parse(url))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }
}
