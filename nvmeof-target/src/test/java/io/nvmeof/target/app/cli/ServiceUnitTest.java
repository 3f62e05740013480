package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.block.system.Syscall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The systemd unit that the archive has. */
class ServiceUnitTest {
    private static final String FILTER = "SystemCallFilter=";

    @Test
    void itAllowsEverySystemCallThatImagesNeed() throws IOException {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/systemd-analyze")), "only systemd knows its groups of calls");
        Set<String> allowed = new HashSet<>();
        for (String line : Files.readAllLines(Path.of("src/archive/nvmeof.service"))) {
            if (line.startsWith(FILTER + "~")) {
                allowed.removeAll(expand(line.substring(FILTER.length() + 1)));
            } else if (line.startsWith(FILTER)) {
                allowed.addAll(expand(line.substring(FILTER.length())));
            }
        }
        assertThat(List.of(Syscall.values()))
                .map(call -> call.name().toLowerCase(Locale.ROOT))
                .allMatch(name -> allowed.contains(name) || allowed.contains(name + "64"));
    }

    private static Set<String> expand(String name) throws IOException {
        if (!name.startsWith("@")) {
            return Set.of(name);
        }
        Set<String> calls = new HashSet<>();
        Process listing = new ProcessBuilder("systemd-analyze", "syscall-filter", name).start();
        for (String line : listing.inputReader().readAllLines()) {
            if (line.matches(" +[@\\w-]+")) {
                calls.addAll(expand(line.strip()));
            }
        }
        return calls;
    }
}
