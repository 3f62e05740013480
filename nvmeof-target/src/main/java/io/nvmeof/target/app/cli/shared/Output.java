package io.nvmeof.target.app.cli.shared;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The forms in which commands print results. Text that a peer or a user chose cannot steer the terminal in any. */
public final class Output {
    private static final String COLUMN_GAP = "  ";

    private Output() {}

    /** On one line, in ASCII. */
    public static String json(JsonNode value) throws IOException {
        return new JsonMapper().writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(value);
    }

    /** A row for each object, with a column for each key. */
    public static void printTable(
            PrintWriter out, List<String> keys, Stream<JsonNode> objects, BiFunction<String, JsonNode, String> cell) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(keys.stream().map(key -> key.toUpperCase(Locale.ROOT)).toList());
        objects.forEach(object -> rows.add(keys.stream()
                .map(key -> Printable.of(cell.apply(key, object.path(key))))
                .toList()));
        StringBuilder format = new StringBuilder();
        for (int column = 0; column < keys.size(); column++) {
            int width = 0;
            for (List<String> row : rows) {
                width = Math.max(width, row.get(column).length());
            }
            format.append("%-" + width + "s" + COLUMN_GAP);
        }
        rows.forEach(
                row -> out.println(format.toString().formatted(row.toArray()).stripTrailing()));
    }
}
