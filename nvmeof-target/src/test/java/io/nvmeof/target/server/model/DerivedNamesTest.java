package io.nvmeof.target.server.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import org.junit.jupiter.api.Test;

class DerivedNamesTest {
    /** Hosts have stored these. The values were worked out apart from the code, as MD5 name-based UUIDs. */
    @Test
    void theNamesOfAnImageNeverChange() {
        UUID image = UUID.fromString("01234567-89ab-4def-8123-456789abcdef");
        assertThat(DerivedNames.defaultNqn(image))
                .isEqualTo("nqn.2014-08.org.nvmexpress:uuid:9701c222-6c2a-3d2f-89e6-500a40c505c9");
        assertThat(DerivedNames.serial(image)).isEqualTo("65a85fe8940a36a29769");
        assertThat(DerivedNames.nguid(image)).hasToString("aeb7214f-2b6b-3465-a5fe-3db6b6f98f10");
    }
}
