package io.nvmeof.target.lab.report;

import io.nvmeof.target.spec.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The main figures for a terminal. Variants stand side by side, and the cases of a sweep below one another. */
final class TextSummary {
    private static final String GAP = "  ";

    private final Comparison comparison;
    private final List<Case> cases;
    private final StringBuilder text = new StringBuilder();

    TextSummary(Comparison comparison) {
        this.comparison = comparison;
        cases = comparison.cases();
    }

    /** Call it once. */
    String write() {
        text.append(Printable.of(comparison.results().title())).append(" (").append(comparison.seeds());
        text.append(comparison.hasSeveralSeeds() ? ": means, with 95% confidence)\n" : ")\n");
        if (comparison.isSweep()) {
            comparison.sections().forEach(this::addSweep);
        } else {
            addVariants();
        }
        addVerdicts();
        List<String> notes = comparison.notes();
        if (!notes.isEmpty()) {
            text.append('\n');
        }
        notes.forEach(note -> text.append(Printable.of(note)).append('\n'));
        return text.toString();
    }

    private void addVariants() {
        List<List<String>> lines = new ArrayList<>();
        lines.add(line("", cases.stream().map(Case::label)));
        if (!cases.stream().allMatch(Case::settled)) {
            lines.add(line("", cases.stream().map(TextSummary::mark)));
        }
        for (Section section : comparison.sections()) {
            lines.add(List.of(section.heading()));
            for (Measure measure : section.measures()) {
                lines.add(line(GAP + ascii(measure.heading()), cases.stream().map(one -> cell(one, measure))));
            }
        }
        addTable(lines);
    }

    /** Leaves out the measures that nobody wins, since a terminal is narrow. */
    private void addSweep(Section section) {
        List<Measure> measures = section.measures().stream()
                .filter(measure -> measure.better() != Measure.Better.NEITHER)
                .toList();
        List<List<String>> lines = new ArrayList<>();
        lines.add(line(section.heading(), measures.stream().map(Measure::name)));
        lines.add(line("", measures.stream().map(measure -> ascii(measure.unit()))));
        for (Case one : cases) {
            lines.add(line(
                    GAP + one.label(),
                    Stream.concat(measures.stream().map(measure -> cell(one, measure)), Stream.of(mark(one)))));
        }
        addTable(lines);
    }

    private void addVerdicts() {
        for (Section section : comparison.sections()) {
            List<String> lines = new ArrayList<>();
            int width = section.measures().stream()
                    .mapToInt(measure -> measure.name().length())
                    .max()
                    .orElseThrow();
            for (Measure measure : section.measures()) {
                String name = measure.name() + " ".repeat(width - measure.name().length());
                Win.of(measure, cases).ifPresent(verdict -> lines.add(GAP + name + GAP + verdict.words()));
            }
            if (!lines.isEmpty()) {
                text.append("\nBest for ").append(section.heading()).append('\n');
                lines.forEach(line -> text.append(line).append('\n'));
            }
        }
    }

    /** The first column is aligned to the left, and the others to the right. */
    private void addTable(List<List<String>> lines) {
        int[] widths = new int[lines.stream().mapToInt(List::size).max().orElseThrow()];
        for (List<String> line : lines) {
            for (int column = 0; column < line.size(); column++) {
                widths[column] = Math.max(widths[column], line.get(column).length());
            }
        }
        text.append('\n');
        for (List<String> line : lines) {
            StringBuilder row = new StringBuilder(line.getFirst())
                    .repeat(' ', widths[0] - line.getFirst().length());
            for (int column = 1; column < line.size(); column++) {
                String cell = line.get(column);
                row.append(GAP).repeat(' ', widths[column] - cell.length()).append(cell);
            }
            text.append(row.toString().stripTrailing()).append('\n');
        }
    }

    private static List<String> line(String heading, Stream<String> cells) {
        return Stream.concat(Stream.of(heading), cells).toList();
    }

    private static String cell(Case one, Measure measure) {
        return ascii(one.estimate(measure).format());
    }

    private static String mark(Case one) {
        return one.settled() ? "" : Comparison.NOT_SETTLED;
    }

    private static String ascii(String ownWords) {
        return ownWords.replace(Measure.MICROSECONDS, "us").replace("\u00b1", "+-");
    }
}
