package io.nvmeof.target.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({
        "0, 0",
        "4096, 4096",
        "4k, 4096",
        "4KB, 4096",
        "256M, 268435456",
        "1gib, 1073741824",
        "7E, 8070450532247928832",
        "9223372036854775807, 9223372036854775807",
        "1.5T, 1649267441664"
    })
    void readsBinaryUnits(String text, long bytes) {
        assertThat(Quantities.parseSize(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"-1, not a size", "4x, not a size", "4iB, not a size", "8E, too large", "0.1k, whole number"})
    void namesWhatIsWrong(String text, String cause) {
        assertThatThrownBy(() -> Quantities.parseSize(text)).hasMessageContaining(cause);
    }

    @ParameterizedTest
    @CsvSource({"0, 0 B", "100, 100 B", "4096, 4 KiB", "1610612736, 1.5 GiB"})
    void formatsForPeople(long bytes, String text) {
        assertThat(Quantities.formatSize(bytes)).isEqualTo(text);
    }
}
