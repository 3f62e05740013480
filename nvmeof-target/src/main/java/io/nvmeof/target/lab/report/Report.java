package io.nvmeof.target.lab.report;

import java.util.Comparator;
import java.util.List;

/** Writes report.html. It has no scripts, and its policy forbids it to load anything. */
final class Report {
    private static final int MAX_LINK_ROWS = 8;

    private final Results results;
    private final List<Outcome.Network> networks;
    private final Comparison comparison;
    private final Markup page = new Markup();

    Report(Results results, List<Outcome.Network> networks) {
        this.results = results;
        this.networks = networks;
        comparison = new Comparison(results);
    }

    /** Call it once. */
    String toHtml() {
        addHead();
        page.add("<h1>%s</h1><p class='lead'>%s</p>", results.title(), results.description());
        comparison.notes().forEach(note -> page.add("<p class='note'>%s</p>", note));
        addComparison();
        Plots plots = new Plots(results.variants());
        comparison.workloadNames().forEach(name -> addCharts("Workload: " + name, plots.ofWorkload(name)));
        addCharts("Fabric", plots.ofFabric());
        page.add("""
            <h2>Network</h2>
            <p class='key'><span class='host'>host</span> <span class='target'>target</span>
            <span class='switch'>switch</span> <span class='router'>router</span>
            A thicker link is busier. It is <b class='paused'>amber</b> if it was paused,
            and <b class='dropped'>red</b> if it dropped frames.</p>\
            """);
        for (int i = 0; i < networks.size(); i++) {
            addNetwork(i);
        }
        page.add(
                "<footer>Simulated by nvmeof from seed %d. Tables and latencies leave out the warm-up.</footer>",
                results.seed());
        page.add("</body></html>");
        return page.toString();
    }

    private void addHead() {
        page.add("""
            <!DOCTYPE html>
            <html lang='en'><head><meta charset='utf-8'>
            <meta name='viewport' content='width=device-width, initial-scale=1'>
            <meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'">
            <title>%s</title>
            <style>
            body { font: 15px/1.45 system-ui, sans-serif; color: #212529; background: #fff;
                   max-width: 1120px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
            h1 { font-size: 1.7rem; margin-bottom: .4rem }
            h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #dee2e6 }
            .lead { max-width: 52rem; color: #495057; white-space: pre-line }
            .note { background: #fff4e6; border-left: 4px solid #e69f00; padding: .5rem .8rem }
            .none, .key, footer { color: #6c757d }
            .none { flex-basis: 100%%; order: 1; margin: 0 }
            footer { margin: 2rem 0; font-size: .85rem }
            .scroll { overflow-x: auto }
            table { border-collapse: collapse; font-variant-numeric: tabular-nums }
            th, td { padding: .2rem .7rem; text-align: right; white-space: nowrap }
            td { min-width: 4.5rem; border: solid #fff; border-width: 2px 6px;
                 background: linear-gradient(to left, var(--tint, #fff) var(--bar, 0%%), #f8f9fa 0) }
            th:first-child { text-align: left; padding-left: 0 }
            th[scope=row] { font-weight: 400; padding-left: .8rem }
            th[scope=rowgroup] { padding-top: .7rem }
            .charts { display: flex; flex-wrap: wrap; gap: .8rem 2rem; align-items: flex-start }
            .chart { max-width: 100%% }
            summary { cursor: pointer; font-weight: 600; padding: .3rem 0 }
            details { margin-bottom: .6rem }
            .network path { fill: none; stroke: #adb5bd }
            .network .paused { stroke: #e69f00 } b.paused { color: #b37700 }
            .network .dropped { stroke: #c92a2a } b.dropped { color: #c92a2a }
            .network rect { stroke: #495057 } .network text { fill: #212529 }
            .key span { padding: .1rem .5rem; border: 1px solid #495057; border-radius: 5px; color: #212529 }
            .host { fill: #d0ebff; background: #d0ebff } .target { fill: #d3f9d8; background: #d3f9d8 }
            .switch { fill: #e9ecef; background: #e9ecef } .router { fill: #e5dbff; background: #e5dbff }
            </style></head><body>\
            """, results.title());
    }

    private void addComparison() {
        page.add("<h2>Summary</h2><div class='scroll'><table><tr><th></th>");
        for (int i = 0; i < networks.size(); i++) {
            Results.Run run = results.variants().get(i);
            page.add("<th scope='col' style='border-bottom: 3px solid %s'>%s", Chart.colour(i), run.name());
            if (!run.settled()) {
                page.add("<br><mark>%s</mark>", Comparison.NOT_SETTLED);
            }
            page.add("</th>");
        }
        page.add("</tr>");
        for (Comparison.Section section : comparison.sections()) {
            page.add("<tbody><tr><th scope='rowgroup'>%s</th></tr>", section.heading());
            section.rows().forEach(this::addRow);
            page.add("</tbody>");
        }
        page.add("</table></div>");
    }

    /** Behind each figure is a bar, in proportion to the largest of its row. */
    private void addRow(Comparison.Row row) {
        double largest = row.values().stream()
                .filter(value -> value > 0)
                .max(Double::compare)
                .orElse(1.0);
        page.add("<tr><th scope='row'>%s</th>", row.heading());
        for (int i = 0; i < row.values().size(); i++) {
            double value = row.values().get(i);
            double percent = value > 0 ? Figures.PERCENT * value / largest : 0;
            page.add(
                    "<td style='--tint: %s33; --bar: %.0f%%'>%s</td>",
                    Chart.colour(i), percent, Comparison.format(value));
        }
        page.add("</tr>");
    }

    private void addCharts(String heading, Markup charts) {
        page.add("<h2>%s</h2><div class='charts'>", heading);
        page.include(charts);
        page.add("</div>");
    }

    private void addNetwork(int index) {
        Results.Run run = results.variants().get(index);
        page.add("<details%s><summary>%s</summary><div class='scroll'>", index == 0 ? " open" : "", run.name());
        page.include(new Diagram(networks.get(index), run).draw());
        page.add("""
            <table><tr><th>Busiest and most troubled links</th><th>used, %%</th><th>paused, %%</th>
            <th>deepest queue, KiB</th><th>marks</th><th>drops</th></tr>\
            """);
        Comparator<Results.Direction> byInterest = Comparator.comparing((Results.Direction link) -> link.drops() > 0)
                .thenComparingDouble(link -> link.utilization() + (double) link.pausedNs() / run.durationNs());
        run.links().stream()
                .sorted(byInterest.reversed())
                .limit(MAX_LINK_ROWS)
                .forEach(link -> page.add(
                        "<tr><th scope='row'>%s \u2192"
                                + " %s</th><td>%.1f</td><td>%.1f</td><td>%s</td><td>%,d</td><td>%,d</td></tr>",
                        link.from(),
                        link.to(),
                        Figures.PERCENT * link.utilization(),
                        Figures.PERCENT * link.pausedNs() / run.durationNs(),
                        Figures.number(link.peakQueueBytes() / Figures.BYTES_PER_KIB),
                        link.marks(),
                        link.drops()));
        page.add("</table></div>");
        run.totals()
                .dropsByCause()
                .forEach((cause, drops) -> page.add("<p class='key'>Dropped, %s: %,d</p>", cause, drops));
        page.add("</details>");
    }
}
