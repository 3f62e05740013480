package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.system.ImageException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stored format. */
final class SidecarTest {
    private static final Path NAME = Path.of("disk.img.nvmeof");
    private static final Sidecar SAMPLE = new Sidecar(
            UUID.fromString("6f1c2a9e-83b4-4d57-a0c1-52e97b3d48fa"),
            4096,
            "9b1de04c77a5331e8c20f6ab41d95e73",
            ImageKind.RAW,
            1 << 20,
            new Sidecar.Whereabouts(
                    UUID.fromString("11111111-2222-4333-8444-555555555555"),
                    Path.of("/srv/My #1/disk.img.reservations")));

    private String text;

    @BeforeEach
    void readSample() throws IOException {
        text = sample("version-2.nvmeof");
    }

    static String sample(String name) throws IOException {
        try (InputStream in = SidecarTest.class.getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    @Test
    void readsVersionOneWhichDoesNotSayRaw() throws IOException {
        assertThat(parse(sample("version-1.nvmeof")))
                .isEqualTo(new Sidecar(SAMPLE.identity(), 4096, SAMPLE.fingerprint(), ImageKind.RAW, 0, null));
    }

    private static Sidecar parse(String content) throws ImageException {
        return Sidecar.parse(NAME, content.getBytes(UTF_8));
    }

    @Test
    void readsAndWritesVersionTwo() throws IOException {
        assertThat(parse(text)).isEqualTo(SAMPLE);
        assertThat(new String(SAMPLE.format(), UTF_8)).isEqualTo(text);
    }

    @Test
    void readsAndWritesVersionThree() throws IOException {
        ImageKind kind = new ImageKind(true, "../My #1 = \"Base\".qcow2", ImageKind.Role.SNAPSHOT);
        Sidecar snapshot = new Sidecar(SAMPLE.identity(), 4096, SAMPLE.fingerprint(), kind, 0, null);
        assertThat(parse(sample("version-3.nvmeof"))).isEqualTo(snapshot);
        assertThat(new String(snapshot.format(), UTF_8)).isEqualTo(sample("version-3.nvmeof"));
    }

    @Test
    void readsItAsEditorsSaveIt() throws IOException {
        List<String> variants = List.of(
                "\uFEFF" + text,
                text.replace("\n", "\r\n"),
                text.replace("\n", "\r"),
                text.replace("\n", "  # mine\n\n\t"),
                text.replace(" ", "\u00A0"),
                text.replace(" = ", "="),
                text.replace("4096", "\"4096\""),
                text.toUpperCase(Locale.ROOT).replaceFirst("FILE:.*", "file:///srv/My%20%231/disk.img.reservations"),
                text.strip());
        for (String variant : variants) {
            assertThat(parse(variant)).as(variant).isEqualTo(SAMPLE);
        }
        assertThat(Sidecar.parse(NAME, text.getBytes(UTF_16LE))).isEqualTo(SAMPLE);
        assertThat(Sidecar.parse(NAME, text.getBytes(UTF_16))).isEqualTo(SAMPLE);
        assertThat(Sidecar.parse(NAME, ("\uFEFF" + text).getBytes(UTF_16LE))).isEqualTo(SAMPLE);
    }

    @Test
    void refusesItCutShortAnywhere() {
        for (int length = 0; length < text.strip().length(); length++) {
            String cut = text.substring(0, length);
            assertThatThrownBy(() -> parse(cut)).hasMessageStartingWith("disk.img.nvmeof: it is damaged");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "4096, 1024, line 4 has an invalid block-size",
        "6f1c2a9e, 6f1c2a9, line 3 has an invalid identity",
        "6f1c2a9e-83b4-4d57-a0c1-52e97b3d48fa, 00000000-0000-0000-0000-000000000000, invalid identity",
        "block-size, block_size, line 4 is not a known setting",
        "block-size = 4096, version = 2, line 4 repeats version",
        "version = 2, version = 0, invalid version",
        "block-size = 4096, version = 7, format version 7"
    })
    void namesWhatIsWrong(String good, String bad, String words) {
        assertThatThrownBy(() -> parse(text.replace(good, bad))).hasMessageContaining(words);
    }
}
