package io.nvmeof.target.app.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeConfigurationsTest {
    @TempDir
    Path folder;

    @Test
    void aMistakeAmongThousandsOfEntriesIsReportedAtItsOwn() throws IOException {
        String ports = repeat(TargetConfig.MAX_ENTRIES, "\"tcp://127.0.0.1:1%04d\"");
        String start = "{\"ports\": [" + ports + "], \"subsystems\": [" + repeat(3000, "{\"nqn\": \"s%d\"}");
        assertThat(read(start + "]}").config().ports().getLast().id()).isEqualTo(TargetConfig.MAX_ENTRIES);
        assertThatThrownBy(() -> read(start + ", {\"nqn\": \"s7\"}, {\"nqn\": \"s8\"}]}"))
                .hasMessageEndingWith("subsystems[3000]: there is a subsystem s7 already");
    }

    @Test
    void aListPastItsLimitIsRefusedAtTheFirstEntryTooMany() {
        assertThatThrownBy(() -> read("{\"hosts\": [" + repeat(5000, "{\"nqn\": \"h%d\"}") + "]}"))
                .hasMessageContaining("hosts[4096]: a target has at most 4096");
    }

    @Test
    void unknownKeysOfNvmetcliBeyondAHundredShareOneWarning() throws IOException {
        ConfigFile file = read("{\"subsystems\": [{\"nqn\": \"a\", \"attr\": {" + repeat(5000, "\"k%d\": 1") + "}}]}");
        assertThat(file.warnings()).hasSize(101).last().asString().endsWith("(and 4899 more like it)");
    }

    private ConfigFile read(String json) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("large.json"), json), List.of());
    }

    private static String repeat(int count, String format) {
        return IntStream.range(0, count).mapToObj(format::formatted).collect(Collectors.joining(","));
    }
}
