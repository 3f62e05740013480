package io.nvmeof.target.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
    private static final String KEY = "DHHC-1:00:ia6zGodOr4SEG0Zzaw398rpY0wqipUWj4jWjUh4HWUz6aQ2n:";

    private static Node parse(String text) {
        return Documents.parse(text.getBytes(StandardCharsets.UTF_8), "t.yaml", Path.of("/etc/x"));
    }

    @ParameterizedTest
    @CsvSource({"UTF-8, true", "UTF-16LE, true", "UTF-16BE, true", "UTF-16LE, false", "UTF-16BE, false"})
    void readsWhatEditorsSave(String charset, boolean marked) {
        for (String text : List.of("a: 1\r\npath: mes données/é.img\r\n", "{\r\n\t\"path\": \"mes données/é.img\",}")) {
            byte[] content = ((marked ? "\ufeff" : "") + text).getBytes(Charset.forName(charset));
            Node path = Documents.parse(content, "t", Path.of("/")).get("path");
            assertThat(path.text()).isEqualTo("mes données/é.img");
            assertThat(path.line()).isEqualTo(2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"0123", "no", "1e3", "1.10", "0x1F", "1_000", "12:30", "2024-01-01", "TRUE", ".inf", KEY})
    void textStaysAsWritten(String text) {
        assertThat(parse("serial: " + text + "\n").get("serial").text()).isEqualTo(text);
    }

    @Test
    void readsTypedValuesInAnySpelling() {
        Node root = parse("{Block_Size: '4K', n: '010', t: 1.5 MS, ro: Yes, unit: Milli-Seconds, p: a b.img, e: }");
        assertThat(root.get("block-size").size()).isEqualTo(4096);
        assertThat(root.get("n").integer(0, 99)).isEqualTo(10);
        assertThat(root.get("t").duration()).isEqualTo(Duration.ofNanos(1_500_000));
        assertThat(root.get("ro").bool()).isTrue();
        assertThat(root.get("unit").keyword(TimeUnit.class)).isEqualTo(TimeUnit.MILLISECONDS);
        assertThat(root.get("p").path()).isEqualTo(Path.of("/etc/x/a b.img"));
        assertThat(root.has("e")).isTrue();
        assertThat(root.get("e").or(Node::size, 7L)).isEqualTo(7);
    }

    @Test
    void readsTextThatWasPasted() {
        Node root = parse("a:\n  -\u00a0b:\u00a0\uff53econds\n");
        assertThat(root.get("a").list().getFirst().get("b").keyword(TimeUnit.class))
                .isEqualTo(TimeUnit.SECONDS);
        byte[] commented = "// mine\n{\"a\": 1}".getBytes(StandardCharsets.UTF_8);
        assertThat(Documents.parse(commented, "t.json", Path.of("/")).get("a").text())
                .isEqualTo("1");
    }

    @Test
    void readsTextThatIsStillInItsMarkdownFence() {
        Node value = parse("```yaml\na: 1\n```\n").get("a");
        assertThat(value.text()).isEqualTo("1");
        assertThat(value.line()).isEqualTo(2);
    }

    @Test
    void aFlagMayBeWrittenWithAPoint() {
        assertThat(parse("enable: 1.0").get("enable").bool()).isTrue();
    }

    @Test
    void followsAnchorsAndMerges() {
        Node root = parse("a: &disk {size: 1k, n: 1}\nb: {<<: *disk, n: 2}\nc: &l [x, y]\nd: *l\n---\n");
        assertThat(root.get("b").get("size").size()).isEqualTo(1024);
        assertThat(root.get("b").get("n").text()).isEqualTo("2");
        assertThat(root.get("d").list()).extracting(Node::text).containsExactly("x", "y");
    }

    @Test
    void namesTheFileLineKeyAndNearestSpelling() {
        Node disk = parse("disks:\n  - size: big\n    pahts: x\n")
                .get("disks")
                .list()
                .getFirst();
        assertThatThrownBy(() -> disk.allowKeys("size", "paths"))
                .hasMessage("t.yaml:3: disks[0]: unknown key 'pahts'; did you mean 'paths'?");
        assertThatThrownBy(() -> disk.get("size").size()).hasMessageStartingWith("t.yaml:2: disks[0].size: 'big' is");
        assertThatThrownBy(() -> disk.get("nsid").text()).hasMessage("t.yaml:2: disks[0].nsid: needs a value");
    }

    @Test
    void refusesWhatIsAmbiguousOrUnbounded() {
        assertThatThrownBy(() -> parse("a: 1\na: 2")).hasMessage("t.yaml:2: 'a' is given twice, first on line 1");
        assertThatThrownBy(() -> parse("a-b: 1\nA_B: 2").get("a-b")).hasMessageContaining("twice");
        assertThatThrownBy(() -> parse("a: 1\n---\na: 2")).hasMessageContaining("second document");
        assertThatThrownBy(() -> parse("[".repeat(5000))).hasMessageContaining("levels");
        assertThatThrownBy(
                        () -> Documents.parse("a: 1\nb: é\n".getBytes(StandardCharsets.ISO_8859_1), "t", Path.of("/")))
                .hasMessage("t:2: this is not UTF-8 text; save it as UTF-8");
        StringBuilder laughs = new StringBuilder("l0: &l0 [x]\n");
        for (int level = 1; level < 12; level++) {
            laughs.append("l%d: &l%d [%sx]\n".formatted(level, level, ("*l" + (level - 1) + ", ").repeat(9)));
        }
        assertThatThrownBy(() -> parse(laughs.toString())).hasMessageContaining("values");
    }

    @Test
    void aParsersComplaintNamesNothingOfJava() {
        for (String escape : List.of("n: \"\\x", "n: \"\\UFFFFFFFF\"")) {
            assertThatThrownBy(() -> parse(escape))
                    .hasMessage("t.yaml:1: not valid YAML: a backslash begins an escape that stands for no character");
        }
        assertThatThrownBy(() -> parse("? [a]\n: b")).hasMessage("t.yaml:1: not valid YAML: a key must be plain text");
        byte[] longNumber = "9".repeat(2000).getBytes(StandardCharsets.UTF_8);
        assertThatThrownBy(() -> Documents.parse(longNumber, "t.json", Path.of("/")))
                .hasMessageEndingWith("exceeds the maximum allowed (1000)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"n: \"%s", "n: %s\n\tb: 1", "%s 1", "n: %s", "{\"n\": %s oops"})
    void neverEchoesAKey(String template) {
        assertThatThrownBy(() -> parse(template.replace("%s", KEY))
                        .allowKeys("n")
                        .get("n")
                        .size())
                .isInstanceOf(DocumentException.class)
                .hasMessageStartingWith("t.yaml:")
                .hasMessageNotContaining("ia6z");
    }
}
