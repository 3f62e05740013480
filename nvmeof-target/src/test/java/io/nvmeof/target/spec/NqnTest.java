package io.nvmeof.target.spec;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class NqnTest {
    @Test
    void theLimitCountsBytes() {
        assertThat(Nqn.isValid("x".repeat(223))).isTrue();
        assertThat(Nqn.isValid("x".repeat(222) + "é")).isFalse();
        assertThat(Nqn.isValid("")).isFalse();
        assertThat(Nqn.isValid("a\0b")).isFalse();
    }
}
