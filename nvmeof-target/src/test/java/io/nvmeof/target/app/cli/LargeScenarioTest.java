package io.nvmeof.target.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeScenarioTest {
    @Test
    void rangesAreNotExpandedWithoutEnd(@TempDir Path folder) throws IOException {
        String link = "  - t1..16 -- tor\n";
        String scenario = Files.readString(Path.of("scenarios/incast.yaml")).replace(link, link.repeat(2000));
        Path file = Files.writeString(folder.resolve("large.yaml"), scenario);
        StringWriter errors = new StringWriter();

        int status = Main.commandLine().setErr(new PrintWriter(errors)).execute("sim", file.toString(), "--check");

        assertThat(status).isOne();
        assertThat(errors.toString()).contains("links: names more than 16384 entries");
    }
}
