package io.nvmeof.target.lab.report;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;

/** Writes report.html. It has no scripts, and its policy forbids it to load anything. */
final class Report {
    private static final int MAX_LINK_ROWS = 8;
    private static final int MAX_DRAWN_NODES = 48;
    private static final int MAX_DRAWN_LINKS = 128;

    /** A wider diagram would shrink too far on a phone, which gets the summary of the tiers. */
    private static final int MAX_PHONE_WIDTH = 480;

    private final Results results;
    private final List<Outcome.Network> networks;
    private final Comparison comparison;
    private final Tables tables;
    private final Markup page = new Markup();

    Report(Results results, List<Outcome.Network> networks) {
        this.results = results;
        this.networks = networks;
        comparison = Comparison.of(results);
        tables = new Tables(comparison);
    }

    /** Call it once. */
    String toHtml() throws IOException {
        addHead();
        page.add("<h1>%s</h1><p class='lead'>%s</p>", results.title(), results.description());
        comparison.notes().forEach(note -> page.add("<p class='note'>%s</p>", note));
        addSummary();
        if (comparison.isSweep()) {
            addCurves();
        } else {
            addPlots();
        }
        addNetworks();
        page.add("<h2>Settings</h2>");
        page.include(tables.settings());
        page.add(
                "<footer>Simulated by nvmeof from %s. Tables and latencies leave out the warm-up.</footer>",
                comparison.seeds());
        page.add("</body></html>");
        return page.toString();
    }

    private void addHead() throws IOException {
        page.add("""
            <!DOCTYPE html>
            <html lang='en'><head><meta charset='utf-8'>
            <meta name='viewport' content='width=device-width, initial-scale=1'>
            <meta http-equiv='Content-Security-Policy' content="default-src 'none'; style-src 'unsafe-inline'">
            <title>%s</title><style>\
            """, results.title());
        try (InputStream style = requireNonNull(Report.class.getResourceAsStream("report.css"))) {
            page.add(new String(style.readAllBytes(), StandardCharsets.UTF_8).replace("%", "%%"));
        }
        page.add("</style></head><body>");
    }

    private void addSummary() {
        page.add(comparison.isSweep() ? "<h2>The best of the sweep</h2>" : "<h2>Summary</h2>");
        page.include(comparison.isSweep() ? tables.verdicts() : tables.variants());
        page.add("<p class='key'>Queues are those of the worst port.");
        if (comparison.hasSeveralSeeds()) {
            page.add(
                    "Figures are the means of %s, with 95%% confidence. Networks, and any plots over time, show the"
                            + " first seed.",
                    comparison.seeds());
        }
        if (comparison.cases().size() > 1) {
            page.add(
                    comparison.hasSeveralSeeds()
                            ? "A win needs a lead of over 1%%, and beyond that margin."
                            : "A win needs a lead of over 1%%. With one seed, a small one may be chance.");
        }
        page.add("</p>");
    }

    private void addCurves() {
        Curves curves = new Curves(comparison);
        page.add("<p class='key'>In the curves, a hollow point has not settled or had a failure, and a whisker spans"
                + " the seeds.</p>");
        for (Section section : comparison.sections()) {
            page.add("<h2>Sweep: %s</h2>", section.heading());
            page.include(curves.of(section));
            page.include(tables.cases(section));
        }
    }

    private void addPlots() {
        Plots plots = new Plots(comparison.cases(), networks);
        for (String name : Section.workloadNames(results.variants())) {
            Markup charts = plots.ofWorkload(name);
            charts.include(plots.ofFlows(name));
            addCharts("Workload: " + name, charts);
        }
        addCharts("Fabric", plots.ofFabric());
    }

    private void addCharts(String heading, Markup charts) {
        page.add("<h2>%s</h2><div class='charts'>", heading);
        page.include(charts);
        page.add("</div>");
    }

    private void addNetworks() {
        page.add("""
            <h2>Network</h2>
            <p class='key'><span class='host'>host</span> <span class='target'>target</span>
            <span class='switch'>switch</span> <span class='router'>router</span>
            A link is <b class='paused'>amber</b> if it was paused, and <b class='dropped'>red</b> if it dropped frames.
            In a diagram, a thicker one is busier.</p>\
            """);
        List<Case> cases = comparison.cases();
        int seedCount = cases.getFirst().runs().size();
        for (int i = 0; i < Math.min(cases.size(), Chart.MAX_LINES); i++) {
            Results.Run run = cases.get(i).first();
            page.add(
                    "<details%s><summary>%s</summary>",
                    i == 0 ? " open" : "", cases.get(i).label());
            addShape(networks.get(i * seedCount), run);
            addLinks(run);
            page.add("</details>");
        }
        if (cases.size() > Chart.MAX_LINES) {
            page.add("<p class='key'>The links of the other %d are in links.csv.</p>", cases.size() - Chart.MAX_LINES);
        }
    }

    private void addShape(Outcome.Network network, Results.Run run) {
        Tiers tiers = new Tiers(network);
        boolean drawn = tiers.nodes().size() <= MAX_DRAWN_NODES
                && network.topology().spans().size() <= MAX_DRAWN_LINKS;
        if (drawn) {
            Diagram diagram = new Diagram(network.topology(), tiers, run);
            boolean fitsPhone = diagram.width() <= MAX_PHONE_WIDTH;
            page.add("<div class='%s'>", fitsPhone ? "fit" : "scroll wide-only");
            page.include(diagram.draw());
            page.add("</div>");
            if (fitsPhone) {
                return;
            }
        }
        page.add("<div class='tiers%s'>", drawn ? " narrow-only" : "");
        page.include(tiers.summarize(run));
        page.add("</div>");
    }

    private void addLinks(Results.Run run) {
        page.add("""
            <div class='scroll'><table class='links'><tr><th>Worst links</th><th>used, %%</th>
            <th>paused, %%</th><th>mean queue, KiB</th><th>peak, KiB</th><th>marks</th><th>drops</th></tr>\
            """);
        Comparator<Results.Direction> byInterest = Comparator.comparing((Results.Direction link) -> link.drops() > 0)
                .thenComparingDouble(link -> link.utilization() + (double) link.pausedNs() / run.durationNs());
        run.links().stream().sorted(byInterest.reversed()).limit(MAX_LINK_ROWS).forEach(link -> {
            page.add("<tr><th scope='row'>%s \u2192 %s</th>", link.from(), link.to());
            page.add(
                    "<td>%.1f</td><td>%.1f</td><td>%s</td><td>%s</td><td>%,d</td><td>%,d</td></tr>",
                    Figures.PERCENT * link.utilization(),
                    Figures.PERCENT * link.pausedNs() / run.durationNs(),
                    Figures.number((double) Math.round(link.meanQueueBytes() / Figures.BYTES_PER_KIB)),
                    Figures.number(link.peakQueueBytes() / Figures.BYTES_PER_KIB),
                    link.marks(),
                    link.drops());
        });
        page.add("</table></div>");
        run.totals()
                .dropsByCause()
                .forEach((cause, drops) -> page.add("<p class='key'>Dropped, %s: %,d</p>", cause, drops));
    }
}
