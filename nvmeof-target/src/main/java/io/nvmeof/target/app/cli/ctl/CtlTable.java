package io.nvmeof.target.app.cli.ctl;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.nvmeof.target.app.cli.shared.SizeConverter;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints a reply of the API for people. Names that hosts or users chose cannot steer the terminal. */
final class CtlTable {
    private static final String GAP = "  ";

    private CtlTable() {}

    /** A row for each object, in these columns. With no columns it prints YAML, or nothing for an empty reply. */
    static void print(PrintWriter out, String columns, JsonNode reply) throws IOException {
        if (!columns.isEmpty()) {
            printTable(out, List.of(columns.split(" ", -1)), reply.isArray() ? reply : List.of(reply));
        } else if (!reply.isEmpty()) {
            YAMLMapper yaml = YAMLMapper.builder()
                    .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER)
                    .build();
            yaml.writeValueAsString(reply).lines().map(Printable::of).forEach(out::println);
        }
        out.flush();
    }

    private static void printTable(PrintWriter out, List<String> keys, Iterable<JsonNode> objects) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(keys.stream().map(key -> key.toUpperCase(Locale.ROOT)).toList());
        objects.forEach(object -> rows.add(keys.stream()
                .map(key -> Printable.of(cell(key, object.path(key))))
                .toList()));
        int[] widths = IntStream.range(0, keys.size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            out.println(IntStream.range(0, keys.size())
                    .mapToObj(column -> row.get(column)
                            + " ".repeat(widths[column] - row.get(column).length()))
                    .collect(Collectors.joining(GAP))
                    .stripTrailing());
        }
    }

    private static String cell(String key, JsonNode value) {
        if (value.isMissingNode()) {
            return switch (key) {
                case "ports" -> "all";
                case "allow-any-host" -> "on loopback";
                default -> "-";
            };
        }
        if (List.of("size", "bytes", "limit").contains(key)) {
            return SizeConverter.format(value.asLong());
        }
        if (key.equals("namespaces")) {
            return String.valueOf(value.size());
        }
        if (value.isBoolean()) {
            return value.asBoolean() ? "yes" : "no";
        }
        if (value.isValueNode()) {
            return value.asText();
        }
        Stream<String> parts = value.isArray()
                ? value.valueStream().map(JsonNode::asText)
                : value.propertyStream()
                        .map(entry -> entry.getKey() + "=" + entry.getValue().asText());
        return value.isEmpty() ? "-" : parts.collect(Collectors.joining(","));
    }
}
