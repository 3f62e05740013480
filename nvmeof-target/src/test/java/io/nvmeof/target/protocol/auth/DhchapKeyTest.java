package io.nvmeof.target.protocol.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class DhchapKeyTest {
    @ParameterizedTest
    @CsvSource({Keys.PLAIN + ", 32", Keys.SHA256 + ", 32", Keys.SHA384 + ", 48", Keys.SHA512 + ", 64"})
    void onlyATransformedKeyDependsOnTheName(String text, int bytes) {
        DhchapKey key = DhchapKey.parse(" " + text + "\r\n");
        assertThat(key.bytesFor("one")).hasSize(bytes);
        assertThat(Arrays.equals(key.bytesFor("one"), key.bytesFor("two"))).isEqualTo(text.equals(Keys.PLAIN));
        assertThat(key).hasToString("DHHC-1:(hidden)");
    }

    @ParameterizedTest
    @CsvSource({
        "DHHC-1, DHHC-2, looks like",
        ":00:, :04:, looks like",
        "XXQH, XXQh, checksum",
        "XXQH, '', bytes",
        "XXQH, X=QH, Base64"
    })
    void aMistakeIsNamedWithoutTheSecret(String right, String wrong, String cause) {
        assertThatThrownBy(() -> DhchapKey.parse(Keys.PLAIN.replace(right, wrong)))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("v2OVFH")
                .hasNoCause();
    }

    @Test
    void namesAreTakenAsNvmetSpellsThem() {
        assertThat(Stream.of("hmac(sha256)", "SHA-384", "sha512\n").map(DhchapHash::parse))
                .containsExactly(DhchapHash.values());
        assertThat(Stream.of("null", "FFDHE8192").map(DhchapGroup::parse))
                .containsExactly(DhchapGroup.NULL, DhchapGroup.FFDHE8192);
        assertThatThrownBy(() -> DhchapHash.parse("md5")).hasMessageContaining("sha256, sha384 or sha512");
        assertThatThrownBy(() -> DhchapGroup.parse("ffdhe1024")).hasMessageContaining("ffdhe2048");
    }
}
