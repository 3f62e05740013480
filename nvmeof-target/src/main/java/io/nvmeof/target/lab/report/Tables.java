package io.nvmeof.target.lab.report;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The tables of a report's figures and settings. */
final class Tables {
    private static final int MAX_PHONE_COLUMNS = 4;
    private static final int MAX_SETTINGS = 60;
    private static final int MAX_SETTING_CHARACTERS = 400;
    private static final String NO_WINNER = "no clear winner";

    private final Comparison comparison;
    private final List<Case> cases;

    Tables(Comparison comparison) {
        this.comparison = comparison;
        cases = comparison.cases();
    }

    /** A column for each variant, and one for the verdict. */
    Markup variants() {
        Markup html = new Markup();
        html.add(
                "<div class='%s'><table class='compare' style='--columns: %d'><thead><tr><th></th>",
                cases.size() > MAX_PHONE_COLUMNS ? "scroll" : "scroll few", cases.size());
        for (int i = 0; i < cases.size(); i++) {
            html.add("<th scope='col' style='border-bottom: 3px solid %s'>", Chart.colour(i));
            addLabel(html, cases.get(i));
            html.add("</th>");
        }
        html.add(cases.size() > 1 ? "<th class='verdict' scope='col'>Best</th></tr></thead>" : "</tr></thead>");
        for (Section section : comparison.sections()) {
            html.add("<tbody><tr><th scope='rowgroup'>%s</th></tr>", section.heading());
            section.measures().forEach(measure -> addVariantsRow(html, measure));
            html.add("</tbody>");
        }
        html.add("</table></div>");
        return html;
    }

    /** The best case of a sweep on each measure. */
    Markup verdicts() {
        Markup html = new Markup();
        html.add("<table class='compare best'>");
        for (Section section : comparison.sections()) {
            html.add("<tbody><tr><th scope='rowgroup'>%s</th></tr>", section.heading());
            for (Measure measure : section.measures()) {
                if (measure.better() != Measure.Better.NEITHER) {
                    Optional<Win> verdict = Win.of(measure, cases);
                    html.add("<tr><th scope='row'>%s</th>", measure.heading());
                    html.add(
                            "<td class='won'>%s</td>",
                            verdict.map(won -> won.winners()
                                            .getFirst()
                                            .estimate(measure)
                                            .format())
                                    .orElse(""));
                    html.add(
                            "<td class='verdict'>%s</td></tr>",
                            verdict.map(Win::words).orElse(NO_WINNER));
                }
            }
            html.add("</tbody>");
        }
        html.add("</table>");
        return html;
    }

    /** A row for each case of a sweep. */
    Markup cases(Section section) {
        Markup html = new Markup();
        html.add("<details><summary>The figures</summary><div class='scroll'><table class='cases'><tr><th></th>");
        section.measures().forEach(measure -> html.add("<th scope='col'>%s</th>", measure.heading()));
        html.add("</tr>");
        List<List<Case>> winners = section.measures().stream()
                .map(measure -> winnersOf(Win.of(measure, cases)))
                .toList();
        for (Case one : cases) {
            html.add("<tr><th scope='row'>");
            addLabel(html, one);
            html.add("</th>");
            for (int i = 0; i < winners.size(); i++) {
                html.add(
                        "<td class='%s'>%s</td>",
                        winners.get(i).contains(one) ? "won" : "",
                        one.estimate(section.measures().get(i)).format());
            }
            html.add("</tr>");
        }
        html.add("</table></div></details>");
        return html;
    }

    Markup settings() {
        Markup html = new Markup();
        Results results = comparison.results();
        html.add("<p class='key'>As the scenario has them. The rest have their defaults.</p><table class='settings'>");
        Map<String, String> shared = new LinkedHashMap<>(results.settings().shared());
        Map<String, String> swept = new LinkedHashMap<>();
        results.sweep().forEach((key, values) -> swept.put(key, String.join(", ", values)));
        (comparison.hasSeveralSeeds() ? swept : shared)
                .put(
                        "seed",
                        cases.getFirst().runs().stream()
                                .map(run -> Long.toString(run.seed()))
                                .collect(Collectors.joining(", ")));
        addSettings(html, "All runs", shared);
        addSettings(html, "Swept", swept);
        results.settings().variants().forEach((name, changes) -> addSettings(html, "Variant: " + name, changes));
        html.add("</table>");
        return html;
    }

    private static void addSettings(Markup html, String heading, Map<String, String> settings) {
        if (settings.isEmpty()) {
            return;
        }
        html.add("<tbody><tr><th scope='rowgroup' colspan='2'>%s</th></tr>", heading);
        settings.entrySet().stream()
                .limit(MAX_SETTINGS)
                .forEach(setting -> html.add(
                        "<tr><th scope='row'>%s</th><td>%s</td></tr>",
                        setting.getKey(), Figures.abbreviate(setting.getValue(), MAX_SETTING_CHARACTERS)));
        if (settings.size() > MAX_SETTINGS) {
            html.add("<tr><td colspan='2'>And %,d more, in results.json.</td></tr>", settings.size() - MAX_SETTINGS);
        }
        html.add("</tbody>");
    }

    /** Behind each figure is a bar, in proportion to the largest of its row. */
    private void addVariantsRow(Markup html, Measure measure) {
        List<Estimate> figures =
                cases.stream().map(one -> one.estimate(measure)).toList();
        double largest = figures.stream()
                .mapToDouble(Estimate::mean)
                .filter(value -> value > 0)
                .max()
                .orElse(1);
        Optional<Win> verdict = Win.of(measure, cases);
        html.add("<tr><th scope='row'>%s</th>", measure.heading());
        for (int i = 0; i < cases.size(); i++) {
            double value = figures.get(i).mean();
            html.add(
                    "<td class='%s' style='--tint: %s33; --bar: %.0f%%'>%s</td>",
                    winnersOf(verdict).contains(cases.get(i)) ? "won" : "",
                    Chart.colour(i),
                    value > 0 ? Figures.PERCENT * value / largest : 0,
                    figures.get(i).format());
        }
        if (cases.size() > 1 && measure.better() != Measure.Better.NEITHER) {
            html.add("<td class='verdict'>%s</td>", verdict.map(Win::words).orElse(NO_WINNER));
        }
        html.add("</tr>");
    }

    private static List<Case> winnersOf(Optional<Win> verdict) {
        return verdict.map(Win::winners).orElse(List.of());
    }

    private static void addLabel(Markup html, Case one) {
        html.add("%s", one.label());
        if (!one.settled()) {
            html.add("<br><mark>%s</mark>", Comparison.NOT_SETTLED);
        }
    }
}
