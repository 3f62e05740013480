package io.nvmeof.target.lab.report;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A network's nodes by their distance from the nearest adapter, and how the links between those tiers fared. */
final class Tiers {
    private final Outcome.Network network;
    private final Map<String, Integer> tiers = new LinkedHashMap<>();

    Tiers(Outcome.Network network) {
        this.network = network;
        Topology topology = network.topology();
        List<String> switches = List.copyOf(topology.switches().keySet());
        topology.adapters().keySet().stream()
                .sorted(Comparator.comparingInt(
                        adapter -> switches.indexOf(neighbours(adapter).getFirst())))
                .forEach(adapter -> tiers.put(adapter, 0));
        ArrayDeque<String> frontier = new ArrayDeque<>(tiers.keySet());
        while (!frontier.isEmpty()) {
            String node = frontier.remove();
            for (String neighbour : neighbours(node)) {
                if (tiers.putIfAbsent(neighbour, of(node) + 1) == null) {
                    frontier.add(neighbour);
                }
            }
        }
        switches.forEach(unreached -> tiers.putIfAbsent(unreached, 1));
    }

    /** From the bottom up. Adapters on one switch are together. */
    Set<String> nodes() {
        return tiers.keySet();
    }

    int of(String node) {
        return requireNonNull(tiers.get(node));
    }

    int top() {
        return Collections.max(tiers.values());
    }

    List<String> neighbours(String node) {
        return network.topology().spansAt(node).stream()
                .map(span -> span.otherEnd(node))
                .toList();
    }

    String kindOf(String node) {
        SwitchSpec spec = network.topology().switches().get(node);
        if (spec != null) {
            return spec.router() ? "router" : "switch";
        }
        return network.hosts().contains(node) ? "host" : "target";
    }

    /** Stands in for a diagram that would be too large: each tier in a line, from the top, and the links below it. */
    Markup summarize(Results.Run run) {
        Map<List<Integer>, List<Results.Direction>> links =
                run.links().stream().collect(Collectors.groupingBy(link -> List.of(of(link.from()), of(link.to()))));
        Markup html = new Markup();
        for (int tier = top(); tier >= 0; tier--) {
            addNodes(html, tier);
            addLinks(html, "\u2194", links.get(List.of(tier, tier)));
            addLinks(html, "\u2191", links.get(List.of(tier - 1, tier)));
            addLinks(html, "\u2193", links.get(List.of(tier, tier - 1)));
        }
        return html;
    }

    private void addNodes(Markup html, int tier) {
        html.add("<p class='key'>");
        nodes().stream()
                .filter(node -> of(node) == tier)
                .collect(Collectors.groupingBy(this::kindOf, TreeMap::new, Collectors.toList()))
                .forEach((kind, names) -> {
                    String plural = kind + (kind.equals("switch") ? "es" : "s");
                    String text = names.size() == 1
                            ? names.getFirst()
                            : String.format(Locale.ROOT, "%,d %s, from %s", names.size(), plural, names.getFirst());
                    html.add("<span class='%s'>%s</span>", kind, text);
                });
        html.add("</p>");
    }

    private static void addLinks(Markup html, String arrow, @Nullable List<Results.Direction> links) {
        if (links == null) {
            return;
        }
        DoubleSummaryStatistics used = links.stream()
                .mapToDouble(link -> Figures.PERCENT * link.utilization())
                .summaryStatistics();
        html.add(
                "<p class='between'>%s %,d %s, %.0f%% used, %.0f%% at most",
                arrow, links.size(), links.size() == 1 ? "port" : "ports", used.getAverage(), used.getMax());
        long paused = links.stream().filter(link -> link.pausedNs() > 0).count();
        if (paused > 0) {
            html.add("<b class='paused'>%,d paused</b>", paused);
        }
        long dropped = links.stream().filter(link -> link.drops() > 0).count();
        if (dropped > 0) {
            html.add("<b class='dropped'>%,d dropping</b>", dropped);
        }
        html.add("</p>");
    }
}
