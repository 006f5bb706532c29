package dev.gex.benchmarks.driver;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Rows of results, for a terminal or a spreadsheet. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        rows.add(List.of(headings));
    }

    /** Adds a row. A double keeps three digits, and is blank if it is not a number. */
    void add(Object... cells) {
        rows.add(Arrays.stream(cells).map(Table::text).toList());
    }

    static String text(Object cell) {
        if (cell instanceof Double number) {
            return Double.isFinite(number)
                    ? new BigDecimal(number)
                            .round(new MathContext(3))
                            .stripTrailingZeros()
                            .toPlainString()
                    : "";
        }
        return cell.toString();
    }

    static String verdict(boolean reached) {
        return reached ? "reached" : "MISSED";
    }

    String toText() {
        int[] widths = new int[rows.get(0).size()];
        for (List<String> row : rows) {
            Arrays.setAll(
                    widths, column -> Math.max(widths[column], row.get(column).length()));
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                line.append(row.get(column))
                        .append(" ".repeat(2 + widths[column] - row.get(column).length()));
            }
            text.append(line.toString().stripTrailing()).append('\n');
        }
        return text.toString();
    }

    String toCsv() {
        return rows.stream()
                .map(row -> row.stream().map(Table::quoted).collect(Collectors.joining(",", "", "\n")))
                .collect(Collectors.joining());
    }

    private static String quoted(String cell) {
        return cell.contains(",") || cell.contains("\"") ? '"' + cell.replace("\"", "\"\"") + '"' : cell;
    }
}
