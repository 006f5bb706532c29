import dev.gex.*;
import dev.gex.window.*;
import java.util.Locale;

/**
 * Multiplies two matrices whose blocks are spread over the ranks, in the manner of Global Arrays. Each rank draws the
 * next task from a shared counter, gets a tile of A and one of B, and accumulates their product into C.
 *
 * <pre>bin/gexrun -n 4 examples/MatrixMultiply.java [TILES_ALONG_A_SIDE]</pre>
 */
public class MatrixMultiply {
    static final int TILE = 32;

    /** A square matrix, cut into a grid with one block for each rank. A block is stored row after row. */
    static class Matrix {
        final Window window;
        final int gridColumns;
        final int tilesDown;
        final int tilesAcross;
        final Shape tile;

        Matrix(Team team, int tiles) {
            int gridRows = (int) Math.sqrt(team.size());
            while (team.size() % gridRows != 0) {
                gridRows--;
            }
            gridColumns = team.size() / gridRows;
            tilesDown = (tiles + gridRows - 1) / gridRows;
            tilesAcross = (tiles + gridColumns - 1) / gridColumns;
            window = Window.allocate(team, rowBytes() * tilesDown * TILE);
            tile = Shape.strided(TILE * Double.BYTES, TILE, rowBytes(), TILE * Double.BYTES);
        }

        long rowBytes() {
            return (long) tilesAcross * TILE * Double.BYTES;
        }

        int ownerOf(int i, int j) {
            return i / tilesDown * gridColumns + j / tilesAcross;
        }

        long offsetOf(int i, int j) {
            return i % tilesDown * TILE * rowBytes() + (long) (j % tilesAcross) * TILE * Double.BYTES;
        }

        void put(int i, int j, double[] values) {
            window.put(ownerOf(i, j), offsetOf(i, j), Memory.of(values), 0, tile);
        }

        Event get(int i, int j, double[] values) {
            return window.getNb(ownerOf(i, j), offsetOf(i, j), Memory.of(values), 0, tile);
        }

        void add(int i, int j, double[] values) {
            window.accumulateNb(ownerOf(i, j), offsetOf(i, j), Memory.of(values), 0, tile, Scale.ofDouble(1));
        }
    }

    /** Gives a matrix's element at a row and a column. */
    interface Formula {
        long at(long row, long column);
    }

    public static void main(String[] args) {
        String wanted = args.length == 0 ? "8" : String.join(" ", args);
        if (!wanted.matches("[1-9][0-9]{0,2}")) {
            System.err.println("usage: gexrun -n RANKS MatrixMultiply.java [TILES_ALONG_A_SIDE, from 1 to 999]");
            System.exit(2);
        }
        try (Client client = Gex.init("MATRIX_MULTIPLY")) {
            if (!multiplyAndCheck(client.world(), Integer.parseInt(wanted))) {
                client.exit(1);
            }
        }
    }

    /** Returns false on rank 0 if the product is wrong. */
    static boolean multiplyAndCheck(Team world, int tiles) {
        Matrix a = new Matrix(world, tiles);
        Matrix b = new Matrix(world, tiles);
        Matrix c = new Matrix(world, tiles);
        Window counter = Window.allocate(world, world.rank() == 0 ? Long.BYTES : 0);

        // Whole numbers keep every sum exact in any order, and these have a product in closed form.
        long n = (long) tiles * TILE;
        long sum = n * (n - 1) / 2;
        long sumOfSquares = sum * (2 * n - 1) / 3;
        Formula ofA = (i, k) -> i + 2 * k;
        Formula ofB = (k, j) -> k - j;
        Formula ofC = (i, j) -> i * sum - n * i * j + 2 * sumOfSquares - 2 * j * sum;
        for (int t = world.rank(); t < tiles * tiles; t += world.size()) {
            a.put(t / tiles, t % tiles, tileOf(ofA, t / tiles, t % tiles));
            b.put(t / tiles, t % tiles, tileOf(ofB, t / tiles, t % tiles));
        }
        Windows.of(world).sync();

        long start = System.nanoTime();
        double[] left = new double[TILE * TILE];
        double[] right = new double[TILE * TILE];
        for (int task; (task = counter.fetchAddInt(0, 0, 1)) < tiles * tiles * tiles; ) {
            int i = task / tiles / tiles;
            int j = task / tiles % tiles;
            int k = task % tiles;
            Event.awaitAll(a.get(i, k, left), b.get(k, j, right));
            c.add(i, j, product(left, right));
        }
        Windows.of(world).sync();
        double seconds = (System.nanoTime() - start) / 1e9;

        long mine = 0;
        for (int t = world.rank(); t < tiles * tiles; t += world.size()) {
            c.get(t / tiles, t % tiles, left).await();
            double[] expected = tileOf(ofC, t / tiles, t % tiles);
            for (int e = 0; e < expected.length; e++) {
                mine += left[e] == expected[e] ? 0 : 1;
            }
        }
        long wrong = world.collectives().allReduce(mine, ReduceOp.ADD);
        if (world.rank() == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "%d by %d on %d ranks in %.3f s: %.2f GFLOP/s%n%d of %d elements are wrong: %s%n",
                    n,
                    n,
                    world.size(),
                    seconds,
                    2.0 * n * n * n / seconds / 1e9,
                    wrong,
                    n * n,
                    wrong == 0 ? "passed" : "FAILED");
        }
        return wrong == 0 || world.rank() != 0;
    }

    static double[] tileOf(Formula formula, int i, int j) {
        double[] values = new double[TILE * TILE];
        for (int e = 0; e < values.length; e++) {
            values[e] = formula.at(i * TILE + e / TILE, j * TILE + e % TILE);
        }
        return values;
    }

    /** Returns a new array, because the previous one may still be the source of a pending accumulate. */
    static double[] product(double[] left, double[] right) {
        double[] result = new double[TILE * TILE];
        for (int i = 0; i < TILE; i++) {
            for (int k = 0; k < TILE; k++) {
                for (int j = 0; j < TILE; j++) {
                    result[i * TILE + j] += left[i * TILE + k] * right[k * TILE + j];
                }
            }
        }
        return result;
    }
}
