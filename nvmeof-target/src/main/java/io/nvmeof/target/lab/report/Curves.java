package io.nvmeof.target.lab.report;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/** Plots a sweep. Its first key goes across, and each variant has a line for each combination of the other keys. */
final class Curves {
    private final String key;
    private final List<String> values;

    /** The cases of each line, in the order of the values. */
    private final Map<String, List<Case>> lines;

    Curves(Comparison comparison) {
        Results results = comparison.results();
        List<String> keys = results.varyingKeys();
        key = keys.getFirst();
        values = requireNonNull(results.sweep().get(key));
        lines = comparison.cases().stream()
                .collect(Collectors.groupingBy(
                        one -> Case.labelOf(results, one.first(), keys.subList(1, keys.size())),
                        LinkedHashMap::new,
                        Collectors.toList()));
    }

    /** A chart for each measure. When the colours run out, further lines get charts of their own, folded away. */
    Markup of(Section section) {
        Markup html = new Markup();
        List<List<String>> groups = lines.keySet().stream()
                .gather(Gatherers.windowFixed(Chart.MAX_LINES))
                .toList();
        for (int i = 0; i < groups.size(); i++) {
            List<String> names = groups.get(i);
            if (i > 0) {
                html.add("<details><summary>From %s on</summary>", names.getFirst());
            }
            html.add("<div class='charts'>");
            section.measures().forEach(measure -> html.include(chart(measure, names)));
            html.add(i > 0 ? "</div></details>" : "</div>");
        }
        return html;
    }

    private Markup chart(Measure measure, List<String> names) {
        List<Chart.Line> curves = IntStream.range(0, names.size())
                .mapToObj(index -> new Chart.Line(
                        index, lines.size() > 1 ? names.get(index) : "", points(measure, names.get(index))))
                .filter(line -> !line.points().isEmpty())
                .toList();
        double largest = curves.stream()
                .flatMap(line -> line.points().stream())
                .mapToDouble(Chart.Point::high)
                .max()
                .orElse(0);
        if (largest == 0) {
            return Plots.none(measure.name());
        }
        return new Chart(measure.name(), Axis.steps(key, values), Axis.linear(measure.unit(), largest), curves)
                .draw(true);
    }

    /** Whiskers span what the seeds gave. A confidence interval could reach past what is possible, such as the line rate. */
    private List<Chart.Point> points(Measure measure, String name) {
        List<Case> cases = requireNonNull(lines.get(name));
        List<Chart.Point> points = new ArrayList<>();
        for (int step = 0; step < cases.size(); step++) {
            Case one = cases.get(step);
            DoubleSummaryStatistics seeds = one.runs().stream()
                    .mapToDouble(measure.figure())
                    .filter(value -> !Double.isNaN(value))
                    .summaryStatistics();
            if (seeds.getCount() > 0) {
                boolean doubtful = !one.settled() || one.failed(measure);
                points.add(new Chart.Point(step, seeds.getAverage(), seeds.getMin(), seeds.getMax(), doubtful));
            }
        }
        return points;
    }
}
