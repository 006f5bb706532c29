package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the Heat example from its source, and holds its field against a plain sequential solver's. */
@Tag("ci")
class HeatTest {
    @TempDir
    @SuppressWarnings("NullAway.Init") // JUnit sets it.
    Path directory;

    @Test
    @Execution(CONCURRENT)
    void fourRanksInASquareFindTheSequentialField() throws IOException {
        BufferedImage image = solve(4, Map.of(), 37, 300);
        assertThat(List.of(image.getWidth(), image.getHeight())).containsExactly(37, 37);
        assertThat(brightness(image, 18, 36)).isGreaterThan(brightness(image, 18, 30));
        assertThat(brightness(image, 18, 30)).isGreaterThan(brightness(image, 18, 0));
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(ints = {3, 6})
    @Execution(CONCURRENT)
    void everyRankCountDrawsTheSamePicture(int ranks) throws IOException {
        BufferedImage alone = solve(1, Map.of(), 23, 100_000);
        BufferedImage shared = solve(ranks, Transport.named("udp-smp").settings(), 23, 100_000);
        assertThat(shared.getRGB(0, 0, 23, 23, null, 0, 23)).isEqualTo(alone.getRGB(0, 0, 23, 23, null, 0, 23));
    }

    @Tag("slow")
    @Test
    @Execution(CONCURRENT)
    void aPlateWithFewerRowsThanRanksIsSolvedToo() throws IOException {
        assertThat(solve(5, Map.of(), 2, 50).getWidth()).isEqualTo(2);
    }

    private BufferedImage solve(int ranks, Map<String, String> settings, int size, int steps) throws IOException {
        Path png = directory.resolve(ranks + " ranks.png");
        List<String> arguments =
                new ArrayList<>(List.of(Path.of("..", "examples", "Heat.java").toString()));
        arguments.addAll(List.of(png.toString(), String.valueOf(size), String.valueOf(steps)));
        Outcome outcome = Commands.run(Commands.gexrun(ranks, settings, arguments));
        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out()).startsWith(sequentialReport(size, steps));
        return ImageIO.read(png.toFile());
    }

    private static String sequentialReport(int size, int maxSteps) {
        double[][] field = new double[size + 2][size + 2];
        for (int column = size / 4; column < size - size / 4; column++) {
            field[size + 1][column + 1] = 1;
        }
        int steps = 0;
        double change;
        do {
            double[][] next = Arrays.stream(field).map(double[]::clone).toArray(double[][]::new);
            change = 0;
            for (int y = 1; y <= size; y++) {
                for (int x = 1; x <= size; x++) {
                    double around = field[y - 1][x] + field[y + 1][x] + field[y][x - 1] + field[y][x + 1];
                    next[y][x] = field[y][x] + 0.24 * (around - 4 * field[y][x]);
                    change = Math.max(change, Math.abs(next[y][x] - field[y][x]));
                }
            }
            field = next;
        } while (++steps < maxSteps && change > 1e-5);
        CRC32 checksum = new CRC32();
        for (int y = 1; y <= size; y++) {
            for (int x = 1; x <= size; x++) {
                checksum.update(ByteBuffer.allocate(8).putDouble(field[y][x]).array());
            }
        }
        return String.format(
                Locale.ROOT, "%d steps, last change %.2e, checksum %08x", steps, change, checksum.getValue());
    }

    private static int brightness(BufferedImage image, int x, int y) {
        int rgb = image.getRGB(x, y);
        return (rgb >> 16 & 0xff) + (rgb >> 8 & 0xff) + (rgb & 0xff);
    }
}
