package io.nvmeof.target.document;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.nvmeof.target.document.Value.Located;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns Jackson's tokens into a {@link Value}. Jackson's own tree has no lines, and guesses at types. */
final class TreeBuilder {
    private record Anchored(Value value, long valueCount) {}

    private static final String MERGE_KEY = "<<";
    private static final int MAX_DEPTH = 64;

    /** Counted with aliases expanded, since a few of them can stand for billions of values. */
    private static final long MAX_VALUES = 2_000_000;

    /** A long text counts as several values, or aliases could repeat it until it fills the memory. */
    private static final int CHARACTERS_PER_VALUE = 64;

    private final JsonParser parser;
    private final Source source;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private long valueCount;

    TreeBuilder(JsonParser parser, Source source) {
        this.parser = parser;
        this.source = source;
    }

    Located build() throws IOException {
        if (parser.nextToken() == null) {
            return new Located(new Value.Empty(), 1);
        }
        int line = line();
        Located root = new Located(value(0), line);
        while (parser.nextToken() != null) {
            if (parser.currentToken() != JsonToken.VALUE_NULL) {
                throw source.error(line(), "a second document begins here, but there may be only one");
            }
        }
        return root;
    }

    private Value value(int depth) throws IOException {
        if (depth > MAX_DEPTH || ++valueCount > MAX_VALUES) {
            throw source.error(line(), "a document has at most " + MAX_DEPTH + " levels and " + MAX_VALUES + " values");
        }
        JsonToken token = parser.currentToken();
        if (token == null) {
            throw source.error(line(), "the document ends too early");
        }
        if (parser instanceof YAMLParser yaml && yaml.isCurrentAlias()) {
            return alias(yaml.getText());
        }
        if (!token.isStructStart()) {
            valueCount += parser.getTextLength() / CHARACTERS_PER_VALUE;
            return token == JsonToken.VALUE_NULL ? new Value.Empty() : new Value.Scalar(parser.getText());
        }
        Object anchor = parser.getObjectId();
        long countBefore = valueCount;
        Value value = token == JsonToken.START_ARRAY ? sequence(depth) : mapping(depth);
        if (anchor != null) {
            anchors.put(anchor.toString(), new Anchored(value, valueCount - countBefore));
        }
        return value;
    }

    private Value alias(String name) {
        Anchored anchored = anchors.get(name);
        if (anchored == null) {
            throw source.error(line(), "no earlier list or mapping has this anchor; quote text that begins with *");
        }
        valueCount += anchored.valueCount();
        return anchored.value();
    }

    private Value sequence(int depth) throws IOException {
        List<Located> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            int line = line();
            items.add(new Located(value(depth + 1), line));
        }
        return new Value.Sequence(items);
    }

    private Value mapping(int depth) throws IOException {
        Map<String, Located> entries = new LinkedHashMap<>();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String key = parser.currentName();
            int line = line();
            parser.nextToken();
            Located earlier = entries.put(key, new Located(value(depth + 1), line));
            if (earlier != null) {
                throw source.error(line, "'" + key + "' is given twice, first on line " + earlier.line());
            }
        }
        Located merged = entries.get(MERGE_KEY);
        if (merged != null && merged.value() instanceof Value.Mapping defaults) {
            entries.remove(MERGE_KEY);
            defaults.entries.forEach(entries::putIfAbsent);
        }
        return new Value.Mapping(entries);
    }

    private int line() {
        return Math.max(1, parser.currentTokenLocation().getLineNr());
    }
}
