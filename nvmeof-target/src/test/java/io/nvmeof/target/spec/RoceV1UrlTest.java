package io.nvmeof.target.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoceV1UrlTest {
    @ParameterizedTest
    @CsvSource({
        "roce1://eth0, roce1://eth0",
        "ROCE1://eth0.5:4420/, roce1://eth0.5",
        "roce1://eth0?vlan=0, roce1://eth0?vlan=0",
        "roce1://eth0:4421/7C:FE:90:75:3C:D8?vlan=100, roce1://eth0:4421/7c:fe:90:75:3c:d8?vlan=100"
    })
    void printsWhatItParses(String url, String printed) {
        assertThat(Endpoint.parse(url)).hasToString(printed).isEqualTo(Endpoint.parse(printed));
    }

    @ParameterizedTest
    @CsvSource({
        "roce1://, is not roce1://INTERFACE",
        "roce1://02:00:00:00:00:01, is not roce1://INTERFACE",
        "roce1://eth0?priority=3, is not roce1://INTERFACE",
        "roce1://a-very-long-interface, 1 to 15",
        "roce1://eth0/192.0.2.1, looks like 02:00",
        "roce1://eth0/ff:ff:ff:ff:ff:ff, one station",
        "roce1://eth0?vlan=4095, from 0 to 4094"
    })
    void namesWhatIsWrong(String url, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Endpoint.parse(url))
                .withMessageContaining(cause);
    }

    @Test
    void discoveryGivesTheGidAndTheProvider() {
        Endpoint endpoint = Endpoint.parse("roce1://eth0/7c:fe:90:75:3c:d8");
        DiscoveryEntry entry = DiscoveryEntry.of(endpoint, DiscoveryEntry.SUBTYPE_NVM, 0, 1, Nqn.DISCOVERY);

        assertThat(entry.rdmaProvider()).isEqualTo(3);
        assertThat(entry.address()).isEqualTo("fe80::7efe:90ff:fe75:3cd8");
        assertThat(entry.hasTransportOf(endpoint)).isTrue();
        assertThat(entry.hasTransportOf(Endpoint.parse("rdma://192.0.2.1"))).isFalse();
    }
}
