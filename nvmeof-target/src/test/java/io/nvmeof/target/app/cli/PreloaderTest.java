package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.List;
import org.junit.jupiter.api.Test;

class PreloaderTest {
    @Test
    void everyClassAndCommandThatItNamesExists() {
        assertThat(Main.commandLine().getSubcommands().keySet()).containsAll(Preloader.CLASSES.keySet());
        Preloader.CLASSES.values().stream()
                .flatMap(List::stream)
                .forEach(names -> assertThatNoException().isThrownBy(() -> Preloader.initialize(names)));
    }
}
