package io.nvmeof.target.server.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.ConfigStore;
import io.nvmeof.target.app.config.TargetConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"65536, 4, 128, 2048", "1024, 1, 128, 512", "1024, 4, 64, 512", "256, 1, 64, 128", "128, 4, 16, 64"})
    void memoryFollowsTheMachineByDefault(long machineMib, int reactors, long bufferMib, long capsuleMib) {
        assertThat(Limits.DEFAULT.bufferBytesPerReactor(reactors, machineMib << 20))
                .isEqualTo(bufferMib << 20);
        assertThat(Limits.DEFAULT.capsuleBytes(machineMib << 20)).isEqualTo(capsuleMib << 20);
    }

    @Test
    void aSavedFileHasOnlyTheMemoryThatWasSet() throws IOException {
        assertThat(saved(read("reactors: 2"))).content().doesNotContain("buffer-memory", "capsule-memory");

        Path file = saved(read("{reactors: 2, limits: {buffer-memory: 64M}}"));

        Limits limits = ConfigFile.read(file, List.of()).config().process().limits();
        assertThat(limits.forOneOf(2).bufferMemoryBytes()).isEqualTo(32 << 20);
    }

    @ParameterizedTest
    @CsvSource({"1, 8192, 1", "2, 8192, 1", "4, 8192, 2", "64, 8192, 4", "64, 1024, 2", "64, 256, 1"})
    void reactorsFollowTheMachineByDefault(int cpus, long machineMib, int reactors) {
        assertThat(Limits.DEFAULT.usualReactors(cpus, machineMib << 20)).isEqualTo(reactors);
    }

    @Test
    void littleBufferMemoryIsNotSplitUnasked() {
        assertThat(Limits.DEFAULT.withBufferMemoryBytes(16 << 20).usualReactors(64, 1L << 40))
                .isOne();
    }

    @Test
    void bufferMemoryThatTheReactorsCannotShareIsRefused() {
        assertThatThrownBy(() -> read("{reactors: 4, limits: {buffer-memory: 32M}}"))
                .hasMessageContaining("target.yaml:1")
                .hasMessageContaining("with 4 reactors, buffer-memory goes from 64M to 4G");
    }

    private TargetConfig read(String text) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("target.yaml"), text), List.of())
                .config();
    }

    private Path saved(TargetConfig config) throws IOException {
        Path file = folder.resolve("saved.yaml");
        new ConfigStore(file, null).save(config, true);
        return file;
    }
}
