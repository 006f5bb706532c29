import dev.gex.*;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;

/**
 * Solves the heat equation on a square plate, whose rim is cold except for a heater at the bottom, and draws the
 * result.
 *
 * <pre>bin/gexrun -n 4 examples/Heat.java [FILE.png [SIZE [MAX_STEPS]]]</pre>
 *
 * <p>Each rank has one tile of the plate, framed by a halo that holds the edges of the tiles around it. A step
 * recomputes the tile, puts its edges into the neighbours' halos, and all-reduces the largest change. Every cell sees
 * the same arithmetic however the plate is cut, so the field is the same to the last bit at any rank count.
 */
public class Heat {
    /** The diffusivity times the time step over the cell's area. The scheme is stable up to 1/4. */
    static final double RATE = 0.24;

    static final double SETTLED = 1e-5;
    static final int MAX_SIZE = 10_000;
    static final long CELL = Double.BYTES;

    final Client client;
    final Team world;
    final int size;
    final int tilesAcross;
    final int tilesDown;
    final Tile tile;

    /** Two layers of the tile and its halo. Each step reads one and writes the other. */
    final Memory layers;

    /** A rank's part of the plate. Its own coordinates start at 0, so its halo is at -1 and at its width or height. */
    record Tile(int left, int top, int width, int height) {
        long rowBytes() {
            return (width + 2) * CELL;
        }

        long offset(int layer, int x, int y) {
            return (layer * (height + 2L) + y + 1) * rowBytes() + (x + 1) * CELL;
        }
    }

    public static void main(String[] args) throws IOException {
        try (Client client = Gex.init("HEAT")) {
            Team world = client.world();
            Path file = Path.of(args.length > 0 ? args[0] : "heat.png");
            int size = number(args, 1, 256);
            int maxSteps = number(args, 2, 10_000);
            if (args.length > 3 || size < 1 || size > MAX_SIZE || maxSteps < 1) {
                if (world.rank() == 0) {
                    System.err.println("usage: gexrun -n RANKS Heat.java [FILE.png [SIZE, from 1 to " + MAX_SIZE
                            + " [MAX_STEPS, from 1]]]");
                    client.exit(2);
                }
                world.barrier();
            }
            // The file is opened first, so that a bad name is reported before any computing is done.
            try (OutputStream png = world.rank() == 0 ? Files.newOutputStream(file) : null) {
                Heat heat = new Heat(client, size);
                int steps = 0;
                double change;
                List<List<Vis.Plan>> edges = List.of(heat.edges(0), heat.edges(1));
                do {
                    steps++;
                    double mine = heat.compute(steps % 2);
                    edges.get(steps % 2).forEach(Vis.Plan::putNbi);
                    client.awaitNbi();
                    // The all-reduce also acts as a barrier, so afterwards every halo has been filled.
                    change = world.collectives().allReduce(mine, ReduceOp.MAX);
                } while (steps < maxSteps && change > SETTLED);

                if (world.rank() == 0) {
                    double[] field = heat.fetchField(steps % 2);
                    ImageIO.write(heat.draw(field), "png", png);
                    String report = "%d steps, last change %.2e, checksum %08x, drawn in %s%n";
                    System.out.printf(Locale.ROOT, report, steps, change, checksum(field), file);
                }
            }
        }
    }

    Heat(Client client, int size) {
        this.client = client;
        this.size = size;
        world = client.world();
        // Make the grid of tiles as square as the rank count allows. On a tiny plate some ranks get no tile.
        int across = (int) Math.sqrt(world.size());
        while (world.size() % across != 0) {
            across--;
        }
        tilesAcross = Math.min(across, size);
        tilesDown = Math.min(world.size() / across, size);
        tile = tileOf(world.rank());
        layers = world.attach(2 * (tile.height + 2) * tile.rowBytes()).memory();
        for (int x = 0; x < tile.width; x++) {
            if (tile.top + tile.height == size && tile.left + x >= size / 4 && tile.left + x < size - size / 4) {
                layers.putDouble(tile.offset(0, x, tile.height), 1);
                layers.putDouble(tile.offset(1, x, tile.height), 1);
            }
        }
    }

    Tile tileOf(int rank) {
        if (rank >= tilesAcross * tilesDown) {
            return new Tile(0, 0, 0, 0);
        }
        int column = rank % tilesAcross;
        int row = rank / tilesAcross;
        int left = column * size / tilesAcross;
        int top = row * size / tilesDown;
        return new Tile(left, top, (column + 1) * size / tilesAcross - left, (row + 1) * size / tilesDown - top);
    }

    /** Describes the transfer of each edge of a layer to the halo of the tile beyond it. */
    List<Vis.Plan> edges(int layer) {
        List<Vis.Plan> plans = new ArrayList<>();
        int rank = world.rank();
        if (tile.left > 0) {
            plans.add(edge(layer, 0, 0, 1, tile.height, rank - 1));
        }
        if (tile.width > 0 && tile.left + tile.width < size) {
            plans.add(edge(layer, tile.width - 1, 0, 1, tile.height, rank + 1));
        }
        if (tile.top > 0) {
            plans.add(edge(layer, 0, 0, tile.width, 1, rank - tilesAcross));
        }
        if (tile.height > 0 && tile.top + tile.height < size) {
            plans.add(edge(layer, 0, tile.height - 1, tile.width, 1, rank + tilesAcross));
        }
        return plans;
    }

    /** Describes a rectangle of this tile, and the same cells of the plate in another rank's halo. */
    Vis.Plan edge(int layer, int x, int y, int width, int height, int rank) {
        Tile other = tileOf(rank);
        long there = other.offset(layer, tile.left + x - other.left, tile.top + y - other.top);
        return rectangle(rank, there, layers, tile.offset(layer, x, y), tile.rowBytes(), width, height);
    }

    Vis.Plan rectangle(int rank, long there, Memory local, long here, long rowBytes, int width, int height) {
        long address = world.segmentOf(rank).address() + there;
        long[] remoteStrides = {tileOf(rank).rowBytes()};
        return world.vis()
                .strided(rank, address, remoteStrides, local, here, new long[] {rowBytes}, width * CELL, height);
    }

    /** Computes a layer from the other, and returns the largest change. */
    double compute(int layer) {
        long row = tile.rowBytes();
        double change = 0;
        for (int y = 0; y < tile.height; y++) {
            long from = tile.offset(1 - layer, 0, y);
            long to = tile.offset(layer, 0, y);
            for (int x = 0; x < tile.width; x++, from += CELL, to += CELL) {
                double old = layers.getDouble(from);
                double around = layers.getDouble(from - row)
                        + layers.getDouble(from + row)
                        + layers.getDouble(from - CELL)
                        + layers.getDouble(from + CELL);
                double next = old + RATE * (around - 4 * old);
                layers.putDouble(to, next);
                change = Math.max(change, Math.abs(next - old));
            }
        }
        return change;
    }

    /** Gets every tile. The other ranks may be closing by now, but serve gets until this one closes too. */
    double[] fetchField(int layer) {
        double[] field = new double[size * size];
        for (int rank = 0; rank < tilesAcross * tilesDown; rank++) {
            Tile other = tileOf(rank);
            long here = ((long) other.top * size + other.left) * CELL;
            rectangle(rank, other.offset(layer, 0, 0), Memory.of(field), here, size * CELL, other.width, other.height)
                    .getNbi();
        }
        client.awaitNbi();
        return field;
    }

    /** Colours the plate from black through red and yellow to white. */
    BufferedImage draw(double[] field) {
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
