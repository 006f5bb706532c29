package dev.gex.benchmarks.driver;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Named series of positive values, drawn as SVG on logarithmic axes. */
final class Chart {
    private static final int WIDTH = 900;
    private static final int TOP = 50;
    private static final int LINE = 22;
    private static final List<String> COLOURS =
            List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999");

    private final String title;
    private final String xLabel;
    private final String yLabel;
    private final Map<String, List<Point>> series = new LinkedHashMap<>();
    private final StringBuilder svg = new StringBuilder();

    private record Point(double x, double y) {}

    /** Maps whole powers of ten, which cover the data, to pixels. */
    private record Axis(int lowest, int highest, int from, int to) {
        double place(double value) {
            return from + (to - from) * (Math.log10(value) - lowest) / (highest - lowest);
        }
    }

    Chart(String title, String xLabel, String yLabel) {
        this.title = title;
        this.xLabel = xLabel;
        this.yLabel = yLabel;
    }

    void add(String name, double x, double y) {
        if (y > 0) {
            series.computeIfAbsent(name, unused -> new ArrayList<>()).add(new Point(x, y));
        }
    }

    /** Draws a line for each series. */
    String toLines() {
        int bottom = Math.max(450, TOP + LINE * series.size());
        Axis x = axis(Point::x, 80, 580);
        Axis y = axis(Point::y, bottom, TOP);
        begin(bottom);
        drawGrid(x, bottom);
        for (int power = y.lowest(); power <= y.highest(); power++) {
            double at = y.place(Math.pow(10, power));
            draw("<path d='M%d %.1fH%d' stroke='#ddd'/>", x.from(), at, x.to());
            text(x.from() - 6, at + 4, "end", tick(power));
        }
        text(x.from(), TOP - 8, "end", yLabel);
        int index = 0;
        for (Map.Entry<String, List<Point>> line : series.entrySet()) {
            String style = "fill='none' stroke-width='2' stroke='%s' stroke-dasharray='%d'"
                    .formatted(COLOURS.get(index % COLOURS.size()), 3 * (index / COLOURS.size()));
            StringBuilder points = new StringBuilder();
            for (Point point : line.getValue()) {
                points.append(String.format(Locale.ROOT, "%.1f,%.1f ", x.place(point.x()), y.place(point.y())));
            }
            draw("<polyline points='%s' %s/>", points, style);
            draw("<path d='M595 %dh25' %s/>", TOP + LINE * index, style);
            text(626, TOP + LINE * index++ + 4, "start", line.getKey());
        }
        return svg + "</svg>\n";
    }

    /** Draws a bar for each series, from 1 to its first value. */
    String toBars() {
        int bottom = TOP + LINE * series.size();
        Axis values = axis(Point::y, 0, 1);
        Axis x = new Axis(Math.min(0, values.lowest()), Math.max(1, values.highest()), 400, WIDTH - 60);
        begin(bottom);
        drawGrid(x, bottom);
        int top = TOP;
        for (Map.Entry<String, List<Point>> bar : series.entrySet()) {
            double value = bar.getValue().get(0).y();
            double left = Math.min(x.place(1), x.place(value));
            double right = Math.max(x.place(1), x.place(value));
            draw(
                    "<rect x='%.1f' y='%d' width='%.1f' height='14' fill='%s'/>",
                    left, top + 4, Math.max(1, right - left), COLOURS.get(value >= 1 ? 0 : 1));
            text(x.from() - 10, top + 15, "end", bar.getKey());
            text(right + 5, top + 15, "start", Table.text(value) + "x");
            top += LINE;
        }
        return svg + "</svg>\n";
    }

    private void begin(int bottom) {
        svg.setLength(0);
        draw(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='13'>",
                WIDTH, bottom + 50);
        draw("<rect width='100%%' height='100%%' fill='white'/>");
        draw("<text x='%d' y='25' text-anchor='middle' font-size='16'>%s</text>", WIDTH / 2, title);
    }

    private void drawGrid(Axis x, int bottom) {
        for (int power = x.lowest(); power <= x.highest(); power++) {
            double at = x.place(Math.pow(10, power));
            draw("<path d='M%.1f %dV%d' stroke='#ddd'/>", at, TOP, bottom);
            text(at, bottom + 18, "middle", tick(power));
        }
        text((x.from() + x.to()) / 2.0, bottom + 40, "middle", xLabel);
    }

    private Axis axis(ToDoubleFunction<Point> coordinate, int from, int to) {
        DoubleSummaryStatistics range = series.values().stream()
                .flatMap(List::stream)
                .mapToDouble(coordinate)
                .map(Math::log10)
                .summaryStatistics();
        int lowest = series.isEmpty() ? 0 : (int) Math.floor(range.getMin());
        return new Axis(lowest, Math.max(lowest + 1, (int) Math.ceil(range.getMax())), from, to);
    }

    private static String tick(int power) {
        return Math.abs(power) > 4 ? "1e" + power : Table.text(Math.pow(10, power));
    }

    private void text(double x, double y, String anchor, String words) {
        draw(
                "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>",
                x, y, anchor, words.replace("&", "&amp;").replace("<", "&lt;"));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not worth a dependency.
    private void draw(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
