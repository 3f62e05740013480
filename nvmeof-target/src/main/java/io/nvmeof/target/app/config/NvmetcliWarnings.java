package io.nvmeof.target.app.config;

import io.nvmeof.target.document.Node;
import io.nvmeof.target.spec.Nqn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What an nvmetcli file asks for that is not honoured. A value that nobody has set is not worth a word. */
final class NvmetcliWarnings {
    /** What the kernels have for the settings that have no counterpart here, and what we have anyway. */
    private static final Map<String, List<String>> UNSET = Map.of(
            "version", List.of("1.2.1", "1.3", "1.3.0", "1.4", "1.4.0", "2.1", "2.1.0"),
            "nqn", List.of(Nqn.DISCOVERY),
            "buffered_io", List.of("0", "1"));

    private static final List<String> OFF = List.of("", "0", "-1", "none", "not specified", "not required");

    private static final int MAX_LINES = 100;

    private final Map<String, List<Node>> placesByMessage = new LinkedHashMap<>();

    /** The value in lower case, or nothing. */
    static String word(Node node) {
        return node.or(Node::text, "").strip().toLowerCase(Locale.ROOT);
    }

    void add(Node place, String message) {
        boolean hasRoom = placesByMessage.size() < MAX_LINES || placesByMessage.containsKey(message);
        placesByMessage
                .computeIfAbsent(hasRoom ? message : "this is not honoured either", _ -> new ArrayList<>())
                .add(place);
    }

    /** Warns of every other setting that somebody has set. */
    Node ignoreOthers(Node node, String... honoured) {
        node.otherKeys(List.of(honoured)).forEach((key, other) -> {
            if (other.isMapping()) {
                ignoreOthers(other);
            } else if (other.isList()
                    ? !other.list().isEmpty()
                    : !UNSET.getOrDefault(key, OFF).contains(word(other))) {
                add(other, "'" + key + "' is not supported, and is ignored");
            }
        });
        return node;
    }

    /** Null if the attribute is blank or wrong. nvmetcli reports one that Linux refuses, and goes on without it. */
    <T> @Nullable T attribute(Node node, Function<Node, T> accessor) {
        if (word(node).isEmpty()) {
            return null;
        }
        try {
            return accessor.apply(node);
        } catch (IllegalArgumentException _) {
            add(node, "the value is out of range or malformed, so it is skipped, as nvmetcli skips it");
            return null;
        }
    }

    /** One line for each kind of thing, at the first place where it occurs. */
    List<String> lines() {
        List<String> lines = new ArrayList<>();
        placesByMessage.forEach((message, places) -> {
            String others = places.size() == 1 ? "" : " (and " + (places.size() - 1) + " more like it)";
            lines.add(places.getFirst().describe(message + others));
        });
        return lines;
    }
}
