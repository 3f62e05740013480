package io.nvmeof.target.lab.sweep;

import com.fasterxml.jackson.databind.node.TextNode;
import io.nvmeof.target.document.DocumentException;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.document.Node;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.spec.Printable;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys that a scenario varies, each with its values. Every combination of them is a point. */
public final class Sweep {
    public static final int MAX_RUNS = 1000;

    private static final String SEED = "seed";
    private static final int MAX_KEYS = 8;
    private static final int MAX_LABEL_CHARACTERS = 200;

    private static final Pattern RANGE = Pattern.compile("(?<first>\\d{1,18})\\h*\\.\\.\\h*(?<last>\\d{1,18})");

    /**
     * One combination.
     *
     * @param values as they were written, by key
     * @param layers a document for each of them, to be laid over the scenario
     */
    public record Point(Map<String, String> values, List<Node> layers) {
        public String describe() {
            return values.entrySet().stream()
                    .map(entry -> entry.getKey() + "=" + entry.getValue())
                    .collect(Collectors.joining(", "));
        }
    }

    private record Dimension(List<String> path, Node place, List<Node> values) {
        String key() {
            return String.join(".", path);
        }
    }

    /** By the folded key. */
    private final Map<String, Dimension> dimensions = new LinkedHashMap<>();

    private final @Nullable Dimension seeds;
    private Node place;

    /** Reads a file's sweep. A key among the replacements takes the place of the same key there, or is added. */
    public Sweep(Node written, List<Node> replacements) {
        place = written;
        for (Node source :
                Stream.concat(Stream.of(written), replacements.stream()).toList()) {
            Map<String, Dimension> own = new LinkedHashMap<>();
            collect(List.of(), source, own);
            dimensions.putAll(own);
            place = place.isPresent()
                            && own.values().stream()
                                    .allMatch(dimension -> dimension.values().size() == 1)
                    ? place
                    : source;
        }
        seeds = dimensions.remove(SEED);
        if (dimensions.size() > MAX_KEYS) {
            throw place.error("a sweep has at most " + MAX_KEYS + " keys besides seed; sweep fewer");
        }
    }

    /** Reads {@code KEY=A,B,C} as a replacement. */
    public static Node parseOption(String option) {
        int equals = option.indexOf('=');
        if (equals <= 0) {
            throw new DocumentException("write --sweep as a key and its values, like --sweep link.rate=25G,100G");
        }
        String values = option.substring(equals + 1).strip();
        String list = values.startsWith("[") && values.endsWith("]") ? values : "[" + values + "]";
        String yaml = TextNode.valueOf(option.substring(0, equals).strip()) + ": " + list;
        return Documents.parse(yaml.getBytes(StandardCharsets.UTF_8), "--sweep", Path.of(""));
    }

    /** Where to report a mistake in the whole. */
    public Node place() {
        return place;
    }

    /** Empty unless they are swept. */
    public List<Long> seeds() {
        return seeds == null
                ? List.of()
                : seeds.values().stream().map(Node::longInteger).toList();
    }

    /** The values of each key but the seed. */
    public Map<String, List<String>> values() {
        Map<String, List<String>> values = new LinkedHashMap<>();
        dimensions
                .values()
                .forEach(dimension -> values.put(
                        dimension.key(),
                        dimension.values().stream().map(Node::outline).toList()));
        return values;
    }

    /** Refuses a sweep that would make too many runs of this many variants, and otherwise counts them. */
    public int countRuns(int variantCount) {
        List<Integer> factors = Stream.concat(
                        Stream.of(variantCount),
                        Stream.concat(dimensions.values().stream(), Stream.ofNullable(seeds))
                                .map(dimension -> dimension.values().size()))
                .toList();
        double runs = factors.stream().mapToDouble(factor -> factor).reduce(1, (product, factor) -> product * factor);
        if (runs > MAX_RUNS) {
            String product = factors.stream()
                    .filter(factor -> factor > 1)
                    .map(String::valueOf)
                    .collect(Collectors.joining(" x "));
            throw place.error("makes " + product + " runs, and " + MAX_RUNS
                    + " is the most; use fewer values, seeds or variants");
        }
        return (int) runs;
    }

    /** Refuses a key that would change nothing, since each variant has a value of its own for it. */
    public void requireEffect(Collection<Node> variants) {
        for (Dimension dimension : dimensions.values()) {
            if (variants.stream().allMatch(variant -> sets(variant, dimension.path()))) {
                throw dimension.place().error("every variant sets this itself, and a variant wins; take it out of one");
            }
        }
    }

    /** The last key changes fastest. With no keys, there is one point, which changes nothing. */
    public List<Point> points() {
        List<Point> points = List.of(new Point(Map.of(), List.of()));
        for (Dimension dimension : dimensions.values()) {
            points = points.stream()
                    .flatMap(point -> dimension.values().stream().map(value -> extend(point, dimension, value)))
                    .toList();
        }
        return points;
    }

    private static Point extend(Point point, Dimension dimension, Node value) {
        Map<String, String> values = new LinkedHashMap<>(point.values());
        values.put(dimension.key(), value.outline());
        return new Point(
                values,
                Stream.concat(point.layers().stream(), Stream.of(value.under(dimension.path())))
                        .toList());
    }

    private static boolean sets(Node variant, List<String> path) {
        Node node = variant;
        for (String key : path) {
            if (!node.isMapping()) {
                return false;
            }
            node = node.get(key);
        }
        return node.isPresent() && !node.isMapping() && !node.isList();
    }

    /** Keys may be dotted or nested. */
    private static void collect(List<String> prefix, Node mapping, Map<String, Dimension> into) {
        mapping.map().forEach((key, node) -> {
            List<String> path = Stream.concat(prefix.stream(), Documents.keysOf(key).stream())
                    .toList();
            if (node.isMapping() && !node.map().isEmpty()) {
                collect(path, node, into);
                return;
            }
            Dimension dimension = new Dimension(path, node, valuesOf(node));
            node.checked(() -> requireLabel(dimension.key()));
            String folded = path.stream().map(Spelling::fold).collect(Collectors.joining("."));
            if (into.put(folded, dimension) != null) {
                throw node.error("is swept twice; put all of its values in one list");
            }
        });
    }

    private static List<Node> valuesOf(Node list) {
        if (list.isMapping() || list.list().isEmpty()) {
            throw list.error("needs a list of values, like [1, 2, 4] or 1..8");
        }
        Map<String, Node> values = new LinkedHashMap<>();
        for (Node item : list.list()) {
            for (Node value : expand(item)) {
                String label = item.checked(() -> requireLabel(value.outline()));
                if (values.put(label, value) != null) {
                    throw item.error("has " + label + " twice; take one out");
                }
            }
            if (values.size() > MAX_RUNS) {
                throw list.error("has more than " + MAX_RUNS + " values; use fewer");
            }
        }
        return List.copyOf(values.values());
    }

    private static List<Node> expand(Node item) {
        Matcher range = RANGE.matcher(item.outline());
        if (!range.matches()) {
            return List.of(item);
        }
        long first = Long.parseLong(range.group("first"));
        long last = Long.parseLong(range.group("last"));
        if (last < first || last - first >= MAX_RUNS) {
            throw item.error("a range counts upwards, through at most " + MAX_RUNS + " values");
        }
        return LongStream.rangeClosed(first, last)
                .mapToObj(number -> item.withText(Long.toString(number)))
                .toList();
    }

    private static String requireLabel(String text) {
        if (text.isEmpty() || text.length() > MAX_LABEL_CHARACTERS || !text.equals(Printable.of(text))) {
            throw new IllegalArgumentException(
                    "a swept key or value has 1 to " + MAX_LABEL_CHARACTERS + " printable characters");
        }
        return text;
    }
}
