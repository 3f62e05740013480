package io.nvmeof.target.spec;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PrintableTest {
    @Test
    void aPeersTextCannotSteerATerminal() {
        String hostile = "é\033[2J\n" + Character.toString(0x202E) + Character.toString(0x9B);
        assertThat(Printable.of(hostile)).isEqualTo("é\\x{1b}[2J\\x{a}\\x{202e}\\x{9b}");
    }
}
