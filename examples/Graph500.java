import dev.gex.*;
import dev.gex.array.*;
import dev.gex.runtime.Aggregator;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * Graph500's breadth-first search: makes a Kronecker graph with 16 edges for each vertex, searches it from random
 * roots, validates each tree, and reports the harmonic mean of the edges traversed per second.
 *
 * <pre>bin/gexrun -n 4 examples/Graph500.java [LOG2_OF_VERTICES [SEARCHES]]</pre>
 *
 * <p>Vertex v belongs to rank v % ranks, which keeps its neighbours. A search pushes one item for each edge that leaves
 * the frontier. The graph follows the benchmark's recipe but not its random numbers, and an official run has 64
 * searches.
 */
public class Graph500 {
    static final int EDGE_FACTOR = 16;
    static final long UNREACHED = -1;

    final Team world;
    final int ranks;
    final long vertices;

    /** This rank's share of the generated edges: the two ends of each, side by side. */
    final long[] ends;

    /** The neighbours of each of this rank's vertices, and how many of them are in use. */
    final long[][] neighbours;

    final int[] degrees;
    final LongArray parents;
    final LongArray levels;
    final LongArray.Part myParents;
    final Aggregator visits;

    /** This rank's vertices in the order in which the search has reached them. */
    final int[] reached;

    int reachedCount;

    public static void main(String[] args) {
        if (!String.join(" ", args).matches("(([1-9]|[1-3][0-9])( [1-9][0-9]{0,3})?)?")) {
            System.err.println("usage: gexrun -n RANKS Graph500.java [LOG2_OF_VERTICES, from 1 to 39 [SEARCHES]]");
            System.exit(2);
        }
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 16;
        int searches = args.length > 1 ? Integer.parseInt(args[1]) : 16;
        Gex.runRank("GRAPH500", client -> {
            Graph500 graph = new Graph500(client.world(), scale);
            SplittableRandom roots = new SplittableRandom(500);
            double secondsPerEdge = 0;
            for (int i = 0; i < searches; i++) {
                long root = graph.drawRoot(roots);
                double seconds = graph.search(root);
                secondsPerEdge += seconds / graph.validate(root) / searches;
            }
            if (client.world().rank() == 0) {
                String report = "%d valid searches of %d vertices on %d ranks: %.1f million edges per second%n";
                System.out.printf(Locale.ROOT, report, searches, graph.vertices, graph.ranks, 1e-6 / secondsPerEdge);
            }
        });
    }

    Graph500(Team world, int scale) {
        this.world = world;
        ranks = world.size();
        vertices = 1L << scale;
        parents = LongArray.cyclic(world, vertices);
        levels = LongArray.cyclic(world, vertices);
        myParents = parents.local();
        reached = new int[Math.toIntExact(myParents.size())];
        degrees = new int[reached.length];
        neighbours = new long[reached.length][0];
        visits = Aggregator.create(world, 2, this::visit);
        ends = generate(scale);
        Aggregator links = Aggregator.create(world, 2, this::link);
        for (int i = 0; i < ends.length; i++) {
            if (ends[i] != ends[i ^ 1]) {
                links.push((int) (ends[i] % ranks), ends[i] / ranks, ends[i ^ 1]);
            }
        }
        links.free();
    }

    /** Each edge has its own seed, so the graph is the same at any rank count. */
    long[] generate(int scale) {
        long first = EDGE_FACTOR * vertices * world.rank() / ranks;
        long[] made = new long[Math.toIntExact(2 * (EDGE_FACTOR * vertices * (world.rank() + 1) / ranks - first))];
        for (int i = 0; i < made.length; i += 2) {
            SplittableRandom random = new SplittableRandom(first + i / 2);
            long from = 0;
            long to = 0;
            for (int bit = 0; bit < scale; bit++) {
                // The quarters of the adjacency matrix get 57, 19, 19 and 5 of 100 edges.
                int draw = random.nextInt(100);
                from = 2 * from + (draw >= 76 ? 1 : 0);
                to = 2 * to + ((draw >= 57 && draw < 76) || draw >= 95 ? 1 : 0);
            }
            made[i] = scramble(from, scale);
            made[i + 1] = scramble(to, scale);
        }
        return made;
    }

    /** Renames a vertex, one to one, so that its number says nothing of its degree. */
    long scramble(long vertex, int scale) {
        long mixed = (vertex * 0x9e3779b97f4a7c15L + 1) & (vertices - 1);
        return mixed ^ (mixed >>> (scale + 1) / 2);
    }

    void link(Aggregator.Batch batch) {
        for (int i = 0; i < batch.size(); i++) {
            int local = (int) batch.get(i, 0);
            if (degrees[local] == neighbours[local].length) {
                neighbours[local] = Arrays.copyOf(neighbours[local], 2 * degrees[local] + 2);
            }
            neighbours[local][degrees[local]++] = batch.get(i, 1);
        }
    }

    void visit(Aggregator.Batch batch) {
        for (int i = 0; i < batch.size(); i++) {
            int local = (int) batch.get(i, 0);
            if (myParents.get(local) == UNREACHED) {
                myParents.put(local, batch.get(i, 1));
                reached[reachedCount++] = local;
            }
        }
    }

    /** Returns the next random vertex that has a neighbour. */
    long drawRoot(SplittableRandom random) {
        while (true) {
            long root = random.nextLong(vertices);
            int owner = (int) (root % ranks);
            if (world.collectives().broadcast(owner, owner == world.rank() ? degrees[(int) (root / ranks)] : 0) > 0) {
                return root;
            }
        }
    }

    /** Fills in the parents and the levels, and returns the seconds that it took. */
    double search(long root) {
        reachedCount = 0;
        levels.fill(UNREACHED);
        parents.fill(UNREACHED);
        LongArray.Part myLevels = levels.local();
        long start = System.nanoTime();
        if (world.rank() == 0) {
            visits.push((int) (root % ranks), root / ranks, root);
        }
        for (int level = 0, next = 0; ; level++) {
            visits.sync();
            // No rank pushes for the next level until all have noted where this one ends.
            int end = reachedCount;
            if (world.collectives().allReduce(end - next, ReduceOp.ADD) == 0) {
                return (System.nanoTime() - start) / 1e9;
            }
            for (; next < end; next++) {
                int local = reached[next];
                myLevels.put(local, level);
                for (int i = 0; i < degrees[local]; i++) {
                    long neighbour = neighbours[local][i];
                    visits.push((int) (neighbour % ranks), neighbour / ranks, (long) local * ranks + world.rank());
                }
            }
        }
    }

    /**
     * Holds a tree against the edges as they were generated, and returns how many of those it spans. No edge may skip a
     * level or leave the tree. Every vertex in it but the root must have an edge to its parent, one level up, which
     * also rules out cycles.
     */
    long validate(long root) {
        long[] level = new long[ends.length];
        long[] parent = new long[ends.length];
        levels.gather(ends, level);
        parents.gather(ends, parent);
        IntArray joined = IntArray.cyclic(world, vertices);
        long spanned = 0;
        for (int i = 0; i < ends.length; i++) {
            boolean inTree = level[i] != UNREACHED;
            require(
                    inTree == (level[i ^ 1] != UNREACHED) && level[i] - level[i ^ 1] <= 1,
                    "an edge skips a level",
                    ends[i]);
            if (parent[i] == ends[i ^ 1] && level[i] == level[i ^ 1] + 1) {
                joined.put(ends[i], 1);
            }
            spanned += inTree ? i % 2 : 0;
        }
        joined.sync();
        require(parents.get(root) == root && levels.get(root) == 0, "the root is not at the top", root);
        joined.forEachLocal((vertex, hasEdge) -> {
            boolean inTree = levels.get(vertex) != UNREACHED;
            require(inTree == (parents.get(vertex) != UNREACHED), "a level and a parent disagree", vertex);
            require(!inTree || vertex == root || hasEdge == 1, "no edge leads up to the parent", vertex);
        });
        joined.free();
        return world.collectives().allReduce(spanned, ReduceOp.ADD);
    }

    static void require(boolean holds, String problem, long vertex) {
        if (!holds) {
            throw new IllegalStateException("the tree is not valid: " + problem + " at vertex " + vertex);
        }
    }
}
