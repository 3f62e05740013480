package io.nvmeof.target.lab.report;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The results as CSV files. Each row begins with its run's variant, swept values and seed, and columns are named as in JSON. */
public enum Sheet {
    /** A row for each workload of each run. */
    RESULTS("results.csv", Sheet::workloads),
    FLOWS("flows.csv", Sheet::flows),
    SLOWDOWNS("slowdowns.csv", Sheet::slowdowns),
    LINKS("links.csv", run -> run.links().stream().map(link -> fieldsOf("", link))),
    /** A row for each interval of each flow, and of each workload as a whole. */
    SERIES("series.csv", Sheet::throughputs),
    FABRIC_SERIES("fabric-series.csv", Sheet::fabricSeries);

    private static final Pattern NEEDS_QUOTES = Pattern.compile("[\",\\r\\n]");

    /** A spreadsheet would run such text. */
    private static final Pattern FORMULA = Pattern.compile("[=+\\-@\\t\\r]");

    private final String fileName;

    @SuppressWarnings("ImmutableEnumChecker") // These functions have no state.
    private final Function<Results.Run, Stream<Map<String, Object>>> rowsOfRun;

    Sheet(String fileName, Function<Results.Run, Stream<Map<String, Object>>> rowsOfRun) {
        this.fileName = fileName;
        this.rowsOfRun = rowsOfRun;
    }

    public String fileName() {
        return fileName;
    }

    /** The rows are made twice, first for their columns, so that they are never all in memory. */
    public void write(Results results, Writer out) throws IOException {
        Set<String> columns =
                new LinkedHashSet<>(keyOf(results.variants().getFirst()).keySet());
        results.variants().stream().flatMap(rowsOfRun).forEach(row -> columns.addAll(row.keySet()));
        writeRow(out, columns.stream().map(Sheet::cell));
        for (Results.Run run : results.variants()) {
            Map<String, Object> key = keyOf(run);
            for (Map<String, Object> row : rowsOfRun.apply(run).toList()) {
                writeRow(
                        out,
                        columns.stream().map(column -> cell(key.getOrDefault(column, row.getOrDefault(column, "")))));
            }
        }
    }

    private static Map<String, Object> keyOf(Results.Run run) {
        Map<String, Object> key = new LinkedHashMap<>();
        key.put("variant", run.name());
        key.putAll(run.point());
        key.put("seed", run.seed());
        return key;
    }

    private static Stream<Map<String, Object>> workloads(Results.Run run) {
        Map<String, Object> fabric = fieldsOf("fabric_", run.totals());
        fabric.keySet().removeIf(column -> column.contains("by_cause"));
        fabric.put(
                "fabric_mean_queue_bytes",
                run.links().stream()
                        .mapToDouble(Results.Direction::meanQueueBytes)
                        .max()
                        .orElse(0));
        fabric.put(
                "fabric_p99_queue_bytes",
                run.links().stream()
                        .mapToLong(Results.Direction::p99QueueBytes)
                        .max()
                        .orElse(0));
        fabric.put(
                "fabric_peak_queue_bytes",
                run.links().stream()
                        .mapToLong(Results.Direction::peakQueueBytes)
                        .max()
                        .orElse(0));
        return run.workloads().stream().map(load -> {
            Map<String, Object> row = rowOf(load);
            row.put("settled", run.settled());
            row.put("gbps", load.gbps());
            row.putAll(fieldsOf("", load));
            row.remove("name");
            if (load.latencyUs().commands() == 0) {
                row.replaceAll((column, value) ->
                        column.startsWith("latency_us_") && !column.endsWith("commands") ? "" : value);
            }
            row.putAll(fabric);
            return row;
        });
    }

    private static Stream<Map<String, Object>> flows(Results.Run run) {
        return run.workloads().stream()
                .flatMap(load -> load.flows().stream().map(flow -> {
                    Map<String, Object> row = rowOf(load);
                    row.putAll(fieldsOf("", flow));
                    return row;
                }));
    }

    private static Stream<Map<String, Object>> slowdowns(Results.Run run) {
        return run.workloads().stream()
                .flatMap(load -> load.slowdowns().stream().map(sizes -> {
                    Map<String, Object> row = rowOf(load);
                    row.putAll(fieldsOf("", sizes));
                    return row;
                }));
    }

    private static Stream<Map<String, Object>> throughputs(Results.Run run) {
        return run.workloads().stream()
                .flatMap(load -> Stream.concat(
                        throughput(run, load, "", "", load.seriesGbps()),
                        load.flows().stream()
                                .flatMap(
                                        flow -> throughput(run, load, flow.host(), flow.target(), flow.seriesGbps()))));
    }

    private static Stream<Map<String, Object>> throughput(
            Results.Run run, Results.Load load, String host, String target, List<Double> gbps) {
        return IntStream.range(0, gbps.size()).mapToObj(interval -> {
            Map<String, Object> row = rowOf(load);
            row.put("host", host);
            row.put("target", target);
            row.put("start_ns", interval * run.series().intervalNs());
            row.put("gbps", gbps.get(interval));
            return row;
        });
    }

    private static Stream<Map<String, Object>> fabricSeries(Results.Run run) {
        Results.Series series = run.series();
        return IntStream.range(0, series.marks().size()).mapToObj(interval -> {
            Map<String, Object> row = new LinkedHashMap<>();
            row.put("start_ns", interval * series.intervalNs());
            row.put("peak_queue_bytes", series.peakQueueBytes().get(interval));
            row.put("paused_ns", series.pausedNs().get(interval));
            row.put("marks", series.marks().get(interval));
            row.put("drops", series.drops().get(interval));
            return row;
        });
    }

    private static Map<String, Object> rowOf(Results.Load load) {
        return new LinkedHashMap<>(Map.of("workload", load.name()));
    }

    /** A record's single values, with those of the records in it. Lists are left out. */
    private static Map<String, Object> fieldsOf(String prefix, Object record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        JsonNode tree = record instanceof JsonNode node ? node : Outcome.JSON.valueToTree(record);
        for (Map.Entry<String, JsonNode> field : tree.properties()) {
            JsonNode value = field.getValue();
            if (value.isObject()) {
                fields.putAll(fieldsOf(prefix + field.getKey() + "_", value));
            } else if (!value.isArray()) {
                fields.put(prefix + field.getKey(), value.isNumber() ? value.numberValue() : value.asText(""));
            }
        }
        return fields;
    }

    private static void writeRow(Writer out, Stream<String> cells) throws IOException {
        out.write(cells.collect(Collectors.joining(",", "", "\n")));
    }

    private static String cell(Object value) {
        if (value instanceof Double number) {
            return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
        }
        String text = value.toString();
        if (value instanceof String && FORMULA.matcher(text).lookingAt()) {
            text = "'" + text;
        }
        return NEEDS_QUOTES.matcher(text).find() ? '"' + text.replace("\"", "\"\"") + '"' : text;
    }
}
