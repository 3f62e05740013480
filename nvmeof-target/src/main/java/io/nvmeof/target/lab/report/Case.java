package io.nvmeof.target.lab.report;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** One variant at one point of the sweep, with a run for each seed. */
record Case(String label, List<Results.Run> runs) {
    static List<Case> allOf(Results results) {
        Map<List<Object>, List<Results.Run>> groups = results.variants().stream()
                .collect(Collectors.groupingBy(
                        run -> List.of(run.name(), run.point()), LinkedHashMap::new, Collectors.toList()));
        return groups.values().stream()
                .map(runs -> new Case(labelOf(results, runs.getFirst(), results.varyingKeys()), runs))
                .toList();
    }

    /** Tells a run from the others by its variant and by these keys. */
    static String labelOf(Results results, Results.Run run, List<String> keys) {
        String point = keys.stream()
                .map(key -> shortened(key, results.sweep().keySet()) + " "
                        + run.point().get(key))
                .collect(Collectors.joining(", "));
        if (keys.isEmpty()) {
            return run.name();
        }
        return results.settings().variants().size() > 1 ? run.name() + " at " + point : point;
    }

    /** The last part of a key, if no other ends alike. */
    private static String shortened(String key, Set<String> all) {
        String end = key.substring(key.lastIndexOf('.') + 1);
        return all.stream().filter(other -> other.endsWith("." + end)).count() == 1 ? end : key;
    }

    /** The run of the first seed. */
    Results.Run first() {
        return runs.getFirst();
    }

    boolean settled() {
        return runs.stream().allMatch(Results.Run::settled);
    }

    boolean failed(Measure measure) {
        return runs.stream().anyMatch(measure.failed());
    }

    Estimate estimate(Measure measure) {
        return Estimate.of(runs.stream().mapToDouble(measure.figure()));
    }
}
