package io.nvmeof.target.lab.report;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.fabric.topology.Topology;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Draws a variant's network in tiers, adapters at the bottom, with each link as it fared. */
final class Diagram {
    private static final int MARGIN = 30;
    private static final int TIER_HEIGHT = 110;
    private static final int BOX_HEIGHT = 26;
    private static final int BOX_PADDING = 18;
    private static final int BOX_GAP = 10;
    private static final int SWITCH_GAP = 60;
    private static final int CHARACTER_WIDTH = 7;
    private static final int ARCH_HEIGHT = 50;
    private static final double FULL_STROKE = 5;

    private final Topology topology;
    private final Results.Run run;
    private final Tiers tiers;
    private final Map<String, Double> centres = new HashMap<>();
    private final int topTier;
    private double width;

    Diagram(Topology topology, Tiers tiers, Results.Run run) {
        this.topology = topology;
        this.tiers = tiers;
        this.run = run;
        topTier = tiers.top();
        for (int tier = 0; tier <= topTier; tier++) {
            place(tier);
        }
    }

    double width() {
        return width;
    }

    Markup draw() {
        Markup svg = new Markup();
        svg.add(
                "<svg class='network' viewBox='0 0 %.0f %d' width='%.0f' role='img' aria-label='The network'"
                        + " font-size='12' text-anchor='middle'>",
                width, topTier * TIER_HEIGHT + 2 * MARGIN + BOX_HEIGHT, width);
        for (int i = 0; i < topology.spans().size(); i++) {
            drawLink(svg, topology.spans().get(i), run.links().subList(2 * i, 2 * i + 2));
        }
        tiers.nodes().forEach(node -> drawNode(svg, node));
        svg.add("</svg>");
        return svg;
    }

    /** Each node goes above the middle of those below it, as far as its neighbours leave room. */
    private void place(int tier) {
        List<String> nodes = tiers.nodes().stream()
                .filter(node -> tiers.of(node) == tier)
                .sorted(Comparator.comparingDouble(this::wantedCentre))
                .toList();
        int gap = tier == 0 ? BOX_GAP : SWITCH_GAP;
        double edge = MARGIN;
        for (String node : nodes) {
            double wanted = wantedCentre(node);
            long rivals = nodes.stream()
                    .filter(other -> wantedCentre(other) == wanted)
                    .count();
            double spread = (rivals - 1) * (boxWidth(node) + gap) / 2;
            double centre = Math.max(edge + boxWidth(node) / 2, wanted - spread);
            centres.put(node, centre);
            edge = centre + boxWidth(node) / 2 + gap;
            width = Math.max(width, edge - gap + MARGIN);
        }
    }

    private double wantedCentre(String node) {
        return tiers.neighbours(node).stream()
                .filter(neighbour -> tiers.of(neighbour) < tiers.of(node))
                .mapToDouble(this::x)
                .average()
                .orElse(0);
    }

    private void drawLink(Markup svg, Topology.Span span, List<Results.Direction> directions) {
        double utilization = directions.stream()
                .mapToDouble(Results.Direction::utilization)
                .max()
                .orElse(0);
        String fate = "calm";
        if (directions.stream().anyMatch(direction -> direction.drops() > 0)) {
            fate = "dropped";
        } else if (directions.stream().anyMatch(direction -> direction.pausedNs() > 0)) {
            fate = "paused";
        }
        String first = span.first();
        String second = span.second();
        int arch = tiers.of(first) == tiers.of(second) ? ARCH_HEIGHT : 0;
        svg.add(
                "<path class='%s' d='M%.1f %dQ%.1f %d %.1f %d' stroke-width='%.1f'><title>%s \u2013 %s: %s Gb/s, %s,"
                        + " %.0f%% used</title></path>",
                fate,
                x(first),
                y(first),
                (x(first) + x(second)) / 2,
                (y(first) + y(second)) / 2 - arch,
                x(second),
                y(second),
                1 + FULL_STROKE * utilization,
                first,
                second,
                Figures.number(span.cable().bitsPerSecond() / Figures.GIGA),
                Figures.time((double) span.cable().delayNs()),
                Figures.PERCENT * utilization);
    }

    private void drawNode(Markup svg, String node) {
        svg.add(
                "<g class='%s' transform='translate(%.1f %d)'><rect x='%.1f' y='%d' width='%.1f' height='%d' rx='5'/>"
                        + "<text dy='.35em'>%s</text></g>",
                tiers.kindOf(node),
                x(node),
                y(node),
                -boxWidth(node) / 2,
                -BOX_HEIGHT / 2,
                boxWidth(node),
                BOX_HEIGHT,
                node);
    }

    private double x(String node) {
        return requireNonNull(centres.get(node));
    }

    private int y(String node) {
        return MARGIN + BOX_HEIGHT / 2 + (topTier - tiers.of(node)) * TIER_HEIGHT;
    }

    private static double boxWidth(String node) {
        return BOX_PADDING + CHARACTER_WIDTH * node.length();
    }
}
