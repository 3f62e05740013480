package io.nvmeof.target.document;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parsed tree. A scalar stays the text that was written, so that {@code 0123} and {@code no} mean no more. */
sealed interface Value {
    record Empty() implements Value {}

    record Scalar(String text) implements Value {}

    record Sequence(List<Located> items) implements Value {}

    final class Mapping implements Value {
        final Map<String, Located> entries;

        private @Nullable Map<String, List<String>> spellings;

        Mapping(Map<String, Located> entries) {
            this.entries = entries;
        }

        /** The keys that mean this one. They are indexed, since a mapping may have a million. */
        List<String> spellingsOf(String key) {
            if (spellings == null) {
                spellings = entries.keySet().stream().collect(Collectors.groupingBy(Spelling::fold));
            }
            return spellings.getOrDefault(Spelling.fold(key), List.of());
        }
    }

    /** A value with the line of its key, or with its own line where it has no key. */
    record Located(Value value, int line) {}
}
