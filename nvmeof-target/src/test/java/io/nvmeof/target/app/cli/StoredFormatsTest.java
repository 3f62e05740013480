package io.nvmeof.target.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.ConfigStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code serve} makes of the files that a target stores, when they are sound, damaged, or of a later version. */
final class StoredFormatsTest {
    @TempDir
    private Path folder;

    private Path configuration;
    private final StringWriter output = new StringWriter();

    @BeforeEach
    void storeOneOfEach() throws IOException {
        configuration = copySample("app/config/version-1.yaml", "target.yaml");
        copySample("server/version-1.reservations", "disk.img.reservations");
        Images.open(folder.resolve("disk.img"), ImageOptions.defaults().withSizeBytes(1 << 20))
                .close();
    }

    @Test
    void theSamplesAreAcceptedAndTheConfigurationMeansWhatItDid() throws IOException {
        assertThat(serve("--check")).as(output::toString).isZero();
        Path saved = folder.resolve("saved.yaml");
        new ConfigStore(saved, null)
                .save(ConfigFile.read(configuration, List.of()).config(), false);
        assertThat(Files.readAllLines(saved))
                .containsSubsequence(Files.readAllLines(configuration).stream()
                        .filter(line -> !line.matches("version.*| *size.*"))
                        .toList());
    }

    /** A target that starts in spite of the damage runs until the time is up. */
    @Timeout(120)
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        disk.img.nvmeof       | version = 2    | version = 4    | newer
        disk.img.nvmeof       | identity = .   | identity = x   | damaged
        disk.img.nvmeof       | (?s)block-.*   | ''             | damaged
        disk.img.nvmeof       | (?s).*         | ''             | damaged
        disk.img.reservations | reservations 1 | reservations 2 | newer
        disk.img.reservations | generation 7   | generation 6   | damaged
        disk.img.reservations | (?s)crc32c.*   | ''             | damaged
        disk.img.reservations | (?s).*         | ''             | damaged
        target.yaml           | version: 1     | version: 3     | newer
        target.yaml           | (?s)disk.img.* | disk           | target.yaml:
        target.yaml           | subsystems     | subsystXms     | unknown key
        target.yaml           | (?s).*         | ''             | empty
        """)
    void aFileThatCannotBeTrustedIsRefusedByNameAndKept(String name, String pattern, String replacement, String cause)
            throws IOException {
        Path file = folder.resolve(name);
        String spoiled = Files.readString(file).replaceFirst(pattern, replacement);
        Files.writeString(file, spoiled);

        assertThat(serve()).as(output::toString).isOne();
        assertThat(output.toString()).contains(name, cause);
        assertThat(file).hasBinaryContent(spoiled.getBytes(UTF_8));
    }

    private Path copySample(String resource, String name) throws IOException {
        try (InputStream sample = getClass().getResourceAsStream("/io/nvmeof/target/" + resource)) {
            return Files.write(folder.resolve(name), sample.readAllBytes());
        }
    }

    private int serve(String... options) {
        PrintWriter out = new PrintWriter(output, true);
        Stream<String> arguments =
                Stream.concat(Stream.of("serve", "--config", configuration.toString()), Stream.of(options));
        return Main.commandLine().setOut(out).setErr(out).execute(arguments.toArray(String[]::new));
    }
}
