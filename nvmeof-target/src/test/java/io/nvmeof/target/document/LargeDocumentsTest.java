package io.nvmeof.target.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What would take long to read is refused before it is read. */
class LargeDocumentsTest {
    @ParameterizedTest
    @ValueSource(strings = {"b: %s", "b: '%s'", "# %s", "b: |\n  %s"})
    void aLongLineOfYamlIsRefused(String template) {
        assertThatThrownBy(() -> parse("a: 1\n" + template.formatted("x".repeat(8 << 20))))
                .hasMessageMatching("t.yaml:[23]: a line of YAML has at most 65536 characters; .*");
    }

    @Test
    void jsonMayBeOneLongLine() {
        assertThat(parse("{\"a\": [" + "1, ".repeat(50_000) + "1]}").get("a").list())
                .hasSize(50_001);
    }

    @Test
    void aLongValueIsRefusedAtItsKey() {
        Node root = parse("{\"a\": \"" + "\u0316\u0301".repeat(50_000) + "\"}");

        assertThatThrownBy(() -> root.get("a").keyword(Thread.State.class))
                .hasMessage("t.yaml:1: a: a value has at most 65536 characters, not 100000");
    }

    @Test
    void aliasesCannotRepeatALongTextWithoutEnd() {
        String yaml = "a: &a [" + "x".repeat(60_000) + "]\nb:\n" + "- *a\n".repeat(10_000);

        assertThatThrownBy(() -> parse(yaml)).hasMessageContaining("a document has at most");
    }

    private static Node parse(String text) {
        return Documents.parse(text.getBytes(StandardCharsets.UTF_8), "t.yaml", Path.of(""));
    }
}
