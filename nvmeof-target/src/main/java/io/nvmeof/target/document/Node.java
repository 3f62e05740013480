package io.nvmeof.target.document;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.nvmeof.target.document.Value.Located;
import io.nvmeof.target.spec.Printable;
import io.nvmeof.target.spec.Secrets;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A place in a document, which may hold nothing. An accessor throws a {@link DocumentException} if the value is
 * missing or wrong. Keys and keywords match whatever their case, and with hyphens, underscores or neither.
 *
 * <pre>{@code
 * Node disk = root.get("disk").allowKeys("path", "size");
 * Path path = disk.get("path").path();
 * long sizeBytes = disk.get("size").or(Node::size, 0L);
 * }</pre>
 */
public final class Node {
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(\\d{1,40}\\.?\\d{0,40}|\\.\\d{1,40})([eE][-+]?\\d{1,3})?");
    private static final Pattern HEXADECIMAL = Pattern.compile("0[xX]\\p{XDigit}{1,15}");
    private static final int HEX_RADIX = 16;
    private static final int MAX_SHOWN_CHARACTERS = 60;
    private static final int MAX_TEXT_CHARACTERS = 64 << 10;

    private final Source source;
    private final String keyPath;
    private final Value value;
    private final int line;

    Node(Source source, String keyPath, Located located) {
        this.source = source;
        this.keyPath = keyPath;
        value = located.value();
        line = located.line();
    }

    /** False if the key is missing, or has nothing or {@code null} after it. */
    public boolean isPresent() {
        return !(value instanceof Value.Empty);
    }

    public boolean isMapping() {
        return value instanceof Value.Mapping;
    }

    public boolean isList() {
        return value instanceof Value.Sequence;
    }

    public int line() {
        return line;
    }

    /** The same place with nothing in it. */
    public Node blank() {
        return new Node(source, keyPath, new Located(new Value.Empty(), line));
    }

    /** A document that holds only this value, under these keys. Its mistakes are still reported at this line. */
    public Node under(List<String> keys) {
        Located nested = new Located(value, line);
        for (String key : keys.reversed()) {
            nested = new Located(new Value.Mapping(Map.of(key, nested)), line);
        }
        return new Node(source, "", nested);
    }

    /** The same place with this text in it. */
    public Node withText(String text) {
        return new Node(source, keyPath, new Located(new Value.Scalar(text), line));
    }

    /** Whatever is here on one line, for people to read. */
    public String outline() {
        if (isMapping()) {
            return map().entrySet().stream()
                    .map(entry -> entry.getKey()
                            + (entry.getValue().isPresent()
                                    ? ": " + entry.getValue().outline()
                                    : ""))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        return isList()
                ? list().stream().map(Node::outline).collect(Collectors.joining(", ", "[", "]"))
                : or(Node::text, "").strip();
    }

    /** Whether the key is written, even with nothing after it. */
    public boolean has(String key) {
        return spellingOf(key) != null;
    }

    /** The value of a key in this mapping, present or not. */
    public Node get(String key) {
        String written = requireNonNullElse(spellingOf(key), key);
        return child(written, mapping().entries.getOrDefault(written, new Located(new Value.Empty(), line)));
    }

    /** Refuses every other key, naming the nearest valid one. Call it first, so a misspelt key is not "missing". */
    public Node allowKeys(String... keys) {
        return allowKeys(List.of(), keys);
    }

    public Node allowKeys(List<String> keys, String... more) {
        List<String> valid = Stream.concat(Stream.of(more), keys.stream()).toList();
        otherKeys(valid).forEach((key, node) -> {
            String owner = keyPath.isEmpty() ? "" : keyPath + ": ";
            throw source.error(node.line, owner + "unknown key " + shown(key) + "; " + Spelling.advice(key, valid));
        });
        return this;
    }

    /** The entries of this mapping apart from these keys. */
    public Map<String, Node> otherKeys(List<String> keys) {
        Set<String> known = keys.stream().map(Spelling::fold).collect(Collectors.toSet());
        Map<String, Node> others = map();
        others.keySet().removeIf(key -> known.contains(Spelling.fold(key)));
        return others;
    }

    /** The entries in their order, with the keys as they were written. Empty if nothing is here. */
    public Map<String, Node> map() {
        Map<String, Node> entries = new LinkedHashMap<>();
        mapping().entries.forEach((key, located) -> entries.put(key, child(key, located)));
        return entries;
    }

    /** The items. Nothing is an empty list, and a lone value is a list of one. */
    public List<Node> list() {
        if (!(value instanceof Value.Sequence(List<Located> items))) {
            return isPresent() ? List.of(this) : List.of();
        }
        return IntStream.range(0, items.size())
                .mapToObj(index -> new Node(source, keyPath + "[" + index + "]", items.get(index)))
                .toList();
    }

    /** What the accessor reads here, or the fallback if nothing is here. */
    public <T> T or(Function<Node, T> accessor, T fallback) {
        return isPresent() ? accessor.apply(this) : fallback;
    }

    public <T> @Nullable T orNull(Function<Node, T> accessor) {
        return isPresent() ? accessor.apply(this) : null;
    }

    /** The value exactly as it was written. */
    public String text() {
        return switch (value) {
            case Value.Scalar(String text)
            when text.length() > MAX_TEXT_CHARACTERS ->
                throw error("a value has at most " + MAX_TEXT_CHARACTERS + " characters, not " + text.length());
            case Value.Scalar(String text) -> text;
            case Value.Empty _ -> throw error("needs a value");
            case Value.Sequence _ -> throw error("takes one value, not a list");
            case Value.Mapping _ -> throw error("takes one value, not a mapping; quote text that has a colon");
        };
    }

    /** A whole number, decimal even with leading zeros, or hexadecimal after {@code 0x}. */
    public long longInteger(long min, long max) {
        String text = text().strip();
        BigDecimal number = HEXADECIMAL.matcher(text).matches()
                ? BigDecimal.valueOf(Long.parseLong(text.substring(2), HEX_RADIX))
                : number(text);
        if (number == null
                || number.stripTrailingZeros().scale() > 0
                || number.compareTo(BigDecimal.valueOf(min)) < 0
                || number.compareTo(BigDecimal.valueOf(max)) > 0) {
            throw error(shown(text) + " is not a whole number from " + min + " to " + max);
        }
        return number.longValueExact();
    }

    public long longInteger() {
        return longInteger(Long.MIN_VALUE, Long.MAX_VALUE);
    }

    public int integer(int min, int max) {
        return (int) longInteger(min, max);
    }

    public double decimal(double min, double max) {
        BigDecimal number = number(text().strip());
        if (number == null || number.doubleValue() < min || number.doubleValue() > max) {
            throw error(shown(text()) + " is not a number from " + min + " to " + max);
        }
        return number.doubleValue();
    }

    /** Bytes, as {@link Quantities#parseSize} reads them. */
    public long size() {
        return as(Quantities::parseSize);
    }

    public long size(long minBytes, long maxBytes) {
        long bytes = size();
        if (bytes < minBytes || bytes > maxBytes) {
            throw error(
                    maxBytes == Long.MAX_VALUE
                            ? "is at least " + minBytes + " bytes"
                            : "goes from " + minBytes + " to " + maxBytes + " bytes");
        }
        return bytes;
    }

    /** Such as {@code 0.001}, {@code 1e-3} or {@code 0.1%}. */
    public double probability() {
        BigDecimal percent =
                text().strip().endsWith("%") ? number(text().strip().replaceFirst("\\h{0,9}%$", "")) : null;
        if (percent == null) {
            return decimal(0, 1);
        }
        double probability = percent.movePointLeft(2).doubleValue();
        if (probability < 0 || probability > 1) {
            throw error("a probability is at most 100%, and not negative");
        }
        return probability;
    }

    /** Refuses a document of a newer format. Call it first, since that may have keys that are unknown here. */
    public void requireVersionUpTo(int newest) {
        Node version = get("version");
        if (version.or(number -> number.integer(1, Integer.MAX_VALUE), newest) > newest) {
            throw version.error("this nvmeof reads only up to version " + newest + "; use a newer one");
        }
    }

    public Duration duration() {
        return as(Quantities::parseDuration);
    }

    public boolean bool() {
        return switch (text().strip().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1", "1.0" -> true;
            case "false", "no", "off", "0", "0.0" -> false;
            default -> throw error(shown(text()) + " is neither true nor false");
        };
    }

    /** The constant that {@link Spelling#of} spells this way. */
    public <E extends Enum<E>> E keyword(Class<E> type) {
        List<E> constants = List.of(type.getEnumConstants());
        List<String> words = constants.stream().map(Spelling::of).toList();
        return constants.get(words.indexOf(keyword(words)));
    }

    /** The one of these words that is meant. */
    public String keyword(Collection<String> words) {
        String text = text();
        return words.stream()
                .filter(word -> Spelling.fold(word).equals(Spelling.fold(text)))
                .findFirst()
                .orElseThrow(() -> error(shown(text) + " is unknown; " + Spelling.advice(text, words)));
    }

    /** A path. A relative one starts from the document's folder. */
    public Path path() {
        if (text().isBlank()) {
            throw error("needs a path");
        }
        try {
            return source.folder().resolve(text());
        } catch (InvalidPathException failure) {
            throw error(shown(text()) + " is not a path: " + failure.getReason());
        }
    }

    /** Parses the text. The message of the parser's IllegalArgumentException is reported at this place. */
    public <T> T as(Function<String, T> parser) {
        return checked(() -> parser.apply(text()));
    }

    /** Builds something from this node, and reports an IllegalArgumentException at this place. */
    public <T> T checked(Supplier<T> builder) {
        try {
            return builder.get();
        } catch (DocumentException located) {
            throw located;
        } catch (IllegalArgumentException mistake) {
            throw error(String.valueOf(mistake.getMessage()));
        }
    }

    /** An exception to throw, which puts the file, line and key before the message. */
    public DocumentException error(String message) {
        return new DocumentException(describe(message));
    }

    /** The message after the file, line and key, for a warning. */
    public String describe(String message) {
        return Printable.message(source.describe(line, keyPath.isEmpty() ? message : keyPath + ": " + message));
    }

    private Value.Mapping mapping() {
        return switch (value) {
            case Value.Mapping mapping -> mapping;
            case Value.Empty _ -> new Value.Mapping(Map.of());
            case Value.Sequence _ -> throw error("expected keys with values, not a list");
            case Value.Scalar _ -> throw error("expected keys with values, as in 'key: value'");
        };
    }

    private @Nullable String spellingOf(String key) {
        List<String> found = mapping().spellingsOf(key);
        if (found.size() > 1) {
            throw requireNonNull(map().get(found.get(1))).error("is given twice, first as '" + found.getFirst() + "'");
        }
        return found.isEmpty() ? null : found.getFirst();
    }

    private Node child(String key, Located located) {
        return new Node(source, keyPath.isEmpty() ? key : keyPath + "." + key, located);
    }

    private static @Nullable BigDecimal number(String text) {
        return DECIMAL.matcher(text).matches() ? new BigDecimal(text) : null;
    }

    private static String shown(String value) {
        // First, since a part of a secret is harder to recognise.
        String text = Secrets.hide(value);
        return "'" + (text.length() > MAX_SHOWN_CHARACTERS ? text.substring(0, MAX_SHOWN_CHARACTERS) + "..." : text)
                + "'";
    }
}
