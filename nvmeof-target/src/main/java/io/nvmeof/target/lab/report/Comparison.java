package io.nvmeof.target.lab.report;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** A scenario's results, arranged for comparing: the cases, what they are measured by, and what to beware of. */
record Comparison(Results results, List<Case> cases, List<Section> sections) {
    /** Marks a case whose figures may mislead. */
    static final String NOT_SETTLED = "not settled";

    private static final int MAX_NOTES_OF_A_KIND = 10;

    static Comparison of(Results results) {
        return new Comparison(results, Case.allOf(results), Section.allOf(results.variants()));
    }

    boolean isSweep() {
        return !results.varyingKeys().isEmpty();
    }

    /** Such as "seed 1" or "5 seeds". */
    String seeds() {
        List<Results.Run> runs = cases.getFirst().runs();
        return hasSeveralSeeds()
                ? runs.size() + " seeds"
                : "seed " + runs.getFirst().seed();
    }

    boolean hasSeveralSeeds() {
        return cases.getFirst().runs().size() > 1;
    }

    /** What was known to be wrong, what had not settled, what failed, and what was swept in vain. */
    List<String> notes() {
        Stream<String> idleKeys = results.varyingKeys().stream()
                .filter(this::changedNothing)
                .map(key -> key
                        + " changed nothing. Its feature may be off, or a node, link or workload may have a"
                        + " value of its own.");
        return Stream.of(
                        notesOf(Comparison::problems),
                        notesOf(Comparison::doubts),
                        notesOf(Comparison::failures),
                        idleKeys)
                .flatMap(notes -> notes)
                .toList();
    }

    /** Of each case, only the first seed that has any. */
    private Stream<String> notesOf(Function<Results.Run, List<String>> kind) {
        List<String> notes = new ArrayList<>();
        for (Case one : cases) {
            one.runs().stream()
                    .filter(run -> !kind.apply(run).isEmpty())
                    .findFirst()
                    .ifPresent(run -> {
                        String who = one.label() + (hasSeveralSeeds() ? ", seed " + run.seed() : "");
                        kind.apply(run).forEach(note -> notes.add(who + note));
                    });
        }
        int more = notes.size() - MAX_NOTES_OF_A_KIND;
        return Stream.concat(
                notes.stream().limit(MAX_NOTES_OF_A_KIND),
                more > 0
                        ? Stream.of("And " + more + " more of this kind; results.json has them all.")
                        : Stream.empty());
    }

    private static List<String> problems(Results.Run run) {
        return run.problems().stream().map(problem -> ": " + problem).toList();
    }

    private static List<String> doubts(Results.Run run) {
        return run.settled()
                ? List.of()
                : List.of(" has not settled: " + String.join(", and ", run.unsettled())
                        + ". Lengthen warm-up or duration before you compare its figures.");
    }

    private static List<String> failures(Results.Run run) {
        return run.workloads().stream()
                .filter(load -> load.errors() > 0)
                .map(load -> ": " + load.name() + " failed, " + load.firstError())
                .toList();
    }

    /** Whether all runs that differ only in this key came out exactly alike. */
    private boolean changedNothing(String key) {
        Map<List<Object>, Results.Run> firsts = new HashMap<>();
        for (Results.Run run : results.variants()) {
            Map<String, String> others = new HashMap<>(run.point());
            others.remove(key);
            Results.Run first = firsts.computeIfAbsent(List.of(run.name(), run.seed(), others), _ -> run);
            if (!first.workloads().equals(run.workloads()) || !first.links().equals(run.links())) {
                return false;
            }
        }
        return true;
    }
}
