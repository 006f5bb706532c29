import dev.gex.*;
import dev.gex.array.*;
import java.awt.image.BufferedImage;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;

/**
 * Solves the heat equation on a square plate, whose rim is cold except for a heater at the bottom, and draws the
 * result.
 *
 * <pre>bin/gexrun -n 4 examples/Heat.java [FILE.png [SIZE [MAX_STEPS]]]</pre>
 *
 * <p>Each rank has one tile of the plate, framed by a halo that holds the edges of the tiles around it, or the rim.
 * Every cell sees the same arithmetic however the plate is cut, so the field is the same to the last bit at any rank
 * count.
 */
public class Heat {
    /** The diffusivity times the time step over the cell's area. The scheme is stable up to 1/4. */
    static final double RATE = 0.24;

    static final double SETTLED = 1e-5;
    static final int MAX_SIZE = 10_000;

    public static void main(String[] args) {
        Path file = Path.of(args.length > 0 ? args[0] : "heat.png");
        int size = number(args, 1, 256);
        int maxSteps = number(args, 2, 10_000);
        if (args.length > 3 || size < 1 || size > MAX_SIZE || maxSteps < 1) {
            System.err.println("usage: gexrun -n RANKS Heat.java [FILE.png [SIZE, from 1 to " + MAX_SIZE
                    + " [MAX_STEPS, from 1]]]");
            System.exit(2);
        }
        Gex.runRank("HEAT", client -> {
            Team world = client.world();
            // The file is opened first, so that a bad name is reported before any computing is done.
            try (OutputStream png = world.rank() == 0 ? Files.newOutputStream(file) : null) {
                DoubleArray plate =
                        DoubleArray.of(Layout.block(world, size, size).withHalo(1));
                DoubleArray.Part tile = plate.local();
                switchOnHeater(plate.layout(), world.rank(), tile);
                int steps = 0;
                double change;
                do {
                    plate.exchangeHalo();
                    change = world.collectives().allReduce(step(tile), ReduceOp.MAX);
                } while (++steps < maxSteps && change > SETTLED);

                if (world.rank() == 0) {
                    double[] field = new double[size * size];
                    plate.get(0, field);
                    ImageIO.write(draw(field, size), "png", png);
                    String report = "%d steps, last change %.2e, checksum %08x, drawn in %s%n";
                    System.out.printf(Locale.ROOT, report, steps, change, checksum(field), file);
                }
            }
        });
    }

    /** The heater is the middle half of the halo below the plate, which no exchange writes. */
    static void switchOnHeater(Layout layout, int rank, DoubleArray.Part tile) {
        long size = layout.rows();
        for (int x = 0; x < tile.columns() && layout.globalRow(rank, tile.rows() - 1) == size - 1; x++) {
            long column = layout.globalColumn(rank, x);
            tile.put(tile.rows(), x, column >= size / 4 && column < size - size / 4 ? 1 : 0);
        }
    }

    /** Advances a tile by one step, keeping three of its old rows aside, and returns the largest change. */
    static double step(DoubleArray.Part tile) {
        double[][] old = new double[3][(int) tile.columns() + 2];
        double[] next = new double[(int) tile.columns()];
        double change = 0;
        for (int y = -2; y < tile.rows() && tile.size() > 0; y++) {
            tile.get(y + 1, -1, old[(y + 2) % 3]);
            if (y >= 0) {
                change = relax(old[y % 3], old[(y + 1) % 3], old[(y + 2) % 3], next, change);
                tile.put(y, 0, next);
            }
        }
        return change;
    }

    static double relax(double[] above, double[] row, double[] below, double[] next, double change) {
        for (int x = 0; x < next.length; x++) {
            next[x] = row[x + 1] + RATE * (above[x + 1] + below[x + 1] + row[x] + row[x + 2] - 4 * row[x + 1]);
            double difference = Math.abs(next[x] - row[x + 1]);
            change = difference > change ? difference : change;
        }
        return change;
    }

    /** Colours the plate from black through red and yellow to white. */
    static BufferedImage draw(double[] field, int size) {
        BufferedImage image = new BufferedImage(size, size, BufferedImage.TYPE_INT_RGB);
        for (int i = 0; i < field.length; i++) {
            int glow = (int) (3 * 255 * Math.sqrt(field[i]));
            image.setRGB(i % size, i / size, channel(glow) << 16 | channel(glow - 255) << 8 | channel(glow - 510));
        }
        return image;
    }

    static int channel(int value) {
        return Math.max(0, Math.min(255, value));
    }

    static long checksum(double[] field) {
        CRC32 crc = new CRC32();
        ByteBuffer bytes = ByteBuffer.allocate(Double.BYTES);
        for (double value : field) {
            crc.update(bytes.putDouble(0, value).array());
        }
        return crc.getValue();
    }

    /** Returns a numeric argument, or its default, or -1 if it is not a number. */
    static int number(String[] args, int index, int otherwise) {
        return index >= args.length ? otherwise : args[index].matches("\\d{1,9}") ? Integer.parseInt(args[index]) : -1;
    }
}
