package io.nvmeof.target.lab.report;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A line chart as an SVG image that stands alone, with its title and legend. */
final class Chart {
    /** One for each variant that a scenario may have. The first six stay apart for colour-blind readers. */
    private static final List<String> COLOURS = List.of(
            "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c564b", "#7b3fc4",
            "#999933");

    static final int MAX_LINES = COLOURS.size();

    /** It fits a phone without shrinking its text. */
    private static final int WIDTH = 356;

    private static final int LEFT = 62;
    private static final int RIGHT = WIDTH - 16;
    private static final int TOP = 36;
    private static final int BOTTOM = 206;
    private static final int LINE_HEIGHT = 18;
    private static final int LEGEND_TOP = BOTTOM + 3 * LINE_HEIGHT + 4;
    private static final int GAP = 6;
    private static final int SWATCH_WIDTH = 18;
    private static final int CHARACTER_WIDTH = 8;
    private static final int MAX_CHARACTERS = 42;

    /** It has a whisker from low to high, and is hollow if it is doubtful. */
    record Point(double x, double y, double low, double high, boolean doubtful) {
        Point(double x, double y) {
            this(x, y, y, y, false);
        }
    }

    /** A variant has the same index, and so the same colour, in every chart. A line without a name has no legend. */
    record Line(int index, String name, List<Point> points) {}

    private final String title;
    private final Axis across;
    private final Axis up;
    private final List<Line> lines;
    private final Markup body = new Markup();

    Chart(String title, Axis across, Axis up, List<Line> lines) {
        this.title = title;
        this.across = across;
        this.up = up;
        this.lines = lines;
    }

    static String colour(int index) {
        return COLOURS.get(index);
    }

    /** Greys the chart from its left edge to this value. */
    Chart shadeUpTo(double value, String label) {
        if (value > 0) {
            body.add(
                    "<rect x='%d' y='%d' width='%.1f' height='%d' fill='#f1f3f5'/>",
                    LEFT, TOP, x(value) - LEFT, BOTTOM - TOP);
            body.add("<text x='%d' y='%d' fill='#868e96' font-size='10'>%s</text>", LEFT + 2, TOP - 2, label);
        }
        return this;
    }

    /** Call it once. */
    Markup draw(boolean withDots) {
        body.add(
                "<text x='%d' y='%d' font-size='14' font-weight='600' fill='#212529'>%s</text>",
                0, LINE_HEIGHT, Figures.abbreviate(title, MAX_CHARACTERS));
        drawAxes();
        lines.forEach(line -> drawLine(line, withDots));
        int height = drawLegend();
        Markup svg = new Markup();
        svg.add(
                "<svg xmlns='http://www.w3.org/2000/svg' class='chart' viewBox='0 0 %d %d' width='%d' role='img'"
                        + " aria-label='%s' font-family='system-ui, sans-serif' font-size='12' fill='#495057'>",
                WIDTH, height, WIDTH, title);
        svg.add("<rect width='100%%' height='100%%' fill='#fff'/>");
        svg.include(body);
        svg.add("</svg>");
        return svg;
    }

    private void drawAxes() {
        for (Axis.Tick tick : up.ticks()) {
            double y = y(tick.value());
            body.add("<path d='M%d %.1fH%d' stroke='#dee2e6'/>", LEFT, y, RIGHT);
            body.add("<text x='%d' y='%.1f' dy='.35em' text-anchor='end'>%s</text>", LEFT - GAP, y, tick.label());
        }
        for (Axis.Tick tick : across.ticks()) {
            double x = x(tick.value());
            body.add("<path d='M%.1f %dv4' stroke='#868e96'/>", x, BOTTOM);
            body.add("<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x, BOTTOM + LINE_HEIGHT, tick.label());
        }
        body.add("<path d='M%d %dH%d' stroke='#868e96'/>", LEFT, BOTTOM, RIGHT);
        body.add(
                "<text x='%d' y='%d' text-anchor='middle'>%s</text>",
                (LEFT + RIGHT) / 2, BOTTOM + 2 * LINE_HEIGHT, Figures.abbreviate(across.title(), MAX_CHARACTERS));
        body.add(
                "<text transform='translate(10 %d) rotate(-90)' text-anchor='middle'>%s</text>",
                (TOP + BOTTOM) / 2, up.title());
    }

    private void drawLine(Line line, boolean withDots) {
        String points = line.points().stream()
                .map(point -> String.format(Locale.ROOT, "%.1f,%.1f", x(point.x()), y(point.y())))
                .collect(Collectors.joining(" "));
        String colour = colour(line.index());
        body.add(
                "<polyline points='%s' fill='none' stroke='%s' stroke-width='1.8' stroke-linejoin='round'"
                        + " opacity='.85'><title>%s</title></polyline>",
                points, colour, line.name());
        if (withDots) {
            line.points().forEach(point -> drawDot(point, colour));
        }
    }

    private void drawDot(Point point, String colour) {
        if (point.high() > point.low()) {
            body.add("<path d='M%.1f %.1fV%.1f' stroke='%s'/>", x(point.x()), y(point.low()), y(point.high()), colour);
        }
        body.add(
                "<circle cx='%.1f' cy='%.1f' r='3' fill='%s' stroke='%s'><title>%s</title></circle>",
                x(point.x()), y(point.y()), point.doubtful() ? "#fff" : colour, colour, Figures.number(point.y()));
    }

    /** Returns the height of the whole image. */
    private int drawLegend() {
        int x = 0;
        int y = LEGEND_TOP;
        for (Line line : lines) {
            if (line.name().isEmpty()) {
                continue;
            }
            String name = Figures.abbreviate(line.name(), MAX_CHARACTERS);
            int width = SWATCH_WIDTH + CHARACTER_WIDTH * name.length() + 3 * GAP;
            if (x > 0 && x + width > WIDTH) {
                x = 0;
                y += LINE_HEIGHT;
            }
            body.add("<path d='M%d %dh%d' stroke='%s' stroke-width='3'/>", x, y, SWATCH_WIDTH, colour(line.index()));
            body.add("<text x='%d' y='%d' dy='.35em'>%s</text>", x + SWATCH_WIDTH + GAP, y, name);
            x += width;
        }
        return y + LINE_HEIGHT;
    }

    private double x(double value) {
        return LEFT + across.share(value) * (RIGHT - LEFT);
    }

    private double y(double value) {
        return BOTTOM - up.share(value) * (BOTTOM - TOP);
    }
}
