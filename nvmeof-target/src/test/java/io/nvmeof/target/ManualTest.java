package io.nvmeof.target;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manual's links work in the checkout, and in the archive, which has only the README and {@code docs}. */
class ManualTest {
    private static final Path README = Path.of("../README.md");
    private static final Path DOCS = Path.of("../docs");
    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^```.*?^```");
    private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!https?://)([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    static List<Path> pages() throws IOException {
        try (Stream<Path> files = Files.walk(DOCS)) {
            return Stream.concat(
                            Stream.of(README),
                            files.filter(file -> file.toString().endsWith(".md")))
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsToAFileAndHeadingOfTheManual(Path page) throws IOException {
        for (String link : find(RELATIVE_LINK, page)) {
            Path file = fileOf(link, page);
            assertThat(file)
                    .as("%s links to %s", page, link)
                    .exists()
                    .matches(path -> path.startsWith(DOCS) || path.equals(README), "is in the archive");
            if (link.contains("#")) {
                assertThat(find(HEADING, file))
                        .as("%s links to %s", page, link)
                        .map(ManualTest::anchorOf)
                        .contains(link.substring(link.indexOf('#') + 1));
            }
        }
    }

    @Test
    void theReadmeLeadsToEveryPage() throws IOException {
        Stream<Path> linked = find(RELATIVE_LINK, README).stream().map(link -> fileOf(link, README));
        assertThat(Stream.concat(Stream.of(README), linked)).containsAll(pages());
    }

    private static List<String> find(Pattern pattern, Path page) throws IOException {
        String prose = CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
        return pattern.matcher(prose).results().map(match -> match.group(1)).toList();
    }

    private static Path fileOf(String link, Path page) {
        String file = link.replaceFirst("#.*", "");
        return file.isEmpty() ? page : page.resolveSibling(file).normalize();
    }

    /** As GitHub makes them. */
    private static String anchorOf(String heading) {
        return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-');
    }
}
