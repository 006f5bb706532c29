import dev.gex.Gex;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import java.nio.ByteBuffer;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Unbalanced Tree Search (Olivier and others, 2006), with work stealing over remote calls.
 *
 * <pre>bin/gexrun -n 2 examples/TreeSearch.java [TREE [THREADS]]</pre>
 *
 * <p>A rank that runs out of work asks the ranks 1, 2, 4 and so on after it for some, and then does nothing until one
 * of them has enough to share. So when the tree is finished no message is left, and {@code quiesce} returns.
 */
public class TreeSearch {
    /** The benchmark's sample trees. T1 to T5 have about 4 million nodes, and the others about 100 million. */
    static final Map<String, Tree> TREES = Map.of(
            "T1",
            new Tree(Shape.FIXED, 4, 10, 0, 0, 19),
            "T2",
            new Tree(Shape.CYCLIC, 6, 16, 0, 0, 502),
            "T3",
            new Tree(Shape.BINOMIAL, 2000, 0, 0.124875, 8, 42),
            "T4",
            new Tree(Shape.HYBRID, 6, 16, 0.234375, 4, 1),
            "T5",
            new Tree(Shape.LINEAR, 4, 20, 0, 0, 34),
            "T1L",
            new Tree(Shape.FIXED, 4, 13, 0, 0, 29),
            "T2L",
            new Tree(Shape.CYCLIC, 7, 23, 0, 0, 220),
            "T3L",
            new Tree(Shape.BINOMIAL, 2000, 0, 0.200014, 5, 7));

    /** A node is a SHA-1 digest, which decides all its descendants, and then its depth. */
    static final int DIGEST = 20;

    static final int NODE = DIGEST + Integer.BYTES;
    static final int NODES_BETWEEN_OFFERS = 512;

    enum Shape {
        FIXED,
        LINEAR,
        CYCLIC,
        BINOMIAL,
        HYBRID
    }

    /** In the binomial part of a tree, a node has {@code litter} children with the given chance, and otherwise none. */
    record Tree(Shape shape, double branching, int depthScale, double chance, int litter, int seed) {
        int children(int random, int depth) {
            double draw = (random & Integer.MAX_VALUE) / 0x1p31;
            if (shape == Shape.BINOMIAL && depth == 0) {
                return (int) branching;
            }
            if (shape == Shape.BINOMIAL || shape == Shape.HYBRID && depth >= depthScale / 2.0) {
                return draw < chance ? litter : 0;
            }
            double mean = depth == 0 ? branching : meanAt(depth);
            return mean <= 0 ? 0 : (int) Math.min(100, Math.log(1 - draw) / Math.log(1 - 1 / (1 + mean)));
        }

        double meanAt(int depth) {
            return switch (shape) {
                case FIXED -> depth < depthScale ? branching : 0;
                case CYCLIC ->
                    depth > 5 * depthScale ? 0 : Math.pow(branching, Math.sin(2 * Math.PI * depth / depthScale));
                default -> branching * (1 - (double) depth / depthScale);
            };
        }
    }

    final Team world;
    final Tree tree;
    final int threads;
    final ExecutorService pool;
    final RemoteCalls calls;
    final RemoteFunction<Void, Void> ask;
    final RemoteFunction<byte[], Void> give;

    /** The ranks that have asked this one for work, and those that this one has asked. */
    final Queue<Integer> thieves = new ConcurrentLinkedQueue<>();

    final Set<Integer> asked = ConcurrentHashMap.newKeySet();

    final AtomicInteger tasks = new AtomicInteger();
    final AtomicLong nodes = new AtomicLong();
    final AtomicLong leaves = new AtomicLong();
    final AtomicInteger deepest = new AtomicInteger();

    TreeSearch(Team world, Tree tree, int threads) {
        this.world = world;
        this.tree = tree;
        this.threads = threads;
        pool = Executors.newFixedThreadPool(threads);
        calls = RemoteCalls.create(world);
        Codec<Void> nothing = Codec.of(Void.class);
        ask = calls.register("ask", nothing, nothing, (thief, unused) -> {
            thieves.add(thief);
            return null;
        });
        give = calls.register("give", Codec.of(byte[].class), nothing, (victim, stack) -> {
            asked.remove(victim);
            spawn(stack);
            return null;
        });
        world.barrier();
    }

    public static void main(String[] args) {
        Tree tree = TREES.get(args.length > 0 ? args[0] : "T1");
        if (tree == null || args.length > 2 || args.length == 2 && !args[1].matches("[1-9][0-9]{0,2}")) {
            System.err.println("usage: TreeSearch [TREE [THREADS]], with 1 to 999 threads and a tree of "
                    + new TreeSet<>(TREES.keySet()));
            System.exit(2);
        }
        Gex.runRank("TREE_SEARCH", client -> {
            int share = Runtime.getRuntime().availableProcessors()
                    / client.host().ranks().size();
            new TreeSearch(client.world(), tree, args.length > 1 ? Integer.parseInt(args[1]) : Math.max(2, share))
                    .run();
        });
    }

    void run() throws NoSuchAlgorithmException {
        long start = System.nanoTime();
        try {
            if (world.rank() == 0) {
                byte[] seed = ByteBuffer.allocate(DIGEST)
                        .putInt(DIGEST - Integer.BYTES, tree.seed())
                        .array();
                spawn(Arrays.copyOf(MessageDigest.getInstance("SHA-1").digest(seed), NODE));
            } else {
                askForWork();
            }
            world.quiesce();
        } finally {
            pool.shutdownNow();
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        long allNodes = world.collectives().allReduce(nodes.get(), ReduceOp.ADD);
        long allLeaves = world.collectives().allReduce(leaves.get(), ReduceOp.ADD);
        long depth = world.collectives().allReduce(deepest.get(), ReduceOp.MAX);
        long[] shares = world.collectives().allGather(nodes.get());
        if (world.rank() == 0) {
            System.out.printf("%d nodes, %d leaves, depth %d%n", allNodes, allLeaves, depth);
            System.out.printf("%.2f s; nodes by rank: %s%n", seconds, Arrays.toString(shares));
        }
    }

    void askForWork() {
        for (int distance = 1; distance < world.size(); distance *= 2) {
            int victim = (world.rank() + distance) % world.size();
            if (asked.add(victim)) {
                ask.send(victim, null);
            }
        }
    }

    /** A task in the pool is declared work, so that {@code quiesce} waits for it and for the calls that it makes. */
    void spawn(byte[] stack) {
        calls.beginWork();
        tasks.incrementAndGet();
        pool.execute(() -> {
            try {
                search(ByteBuffer.wrap(stack).position(stack.length));
                if (tasks.decrementAndGet() == 0) {
                    askForWork();
                }
            } catch (NoSuchAlgorithmException | DigestException | RuntimeException e) {
                world.endpoint().client().abort(e);
            } finally {
                calls.endWork();
            }
        });
    }

    /** Searches depth first from the nodes on a stack, whose top is its position. */
    void search(ByteBuffer start) throws NoSuchAlgorithmException, DigestException {
        MessageDigest sha = MessageDigest.getInstance("SHA-1");
        ByteBuffer parent = ByteBuffer.allocate(NODE);
        ByteBuffer stack = start;
        long visited = 0;
        long childless = 0;
        int maxDepth = 0;
        while (stack.position() > 0) {
            stack.get(stack.position() - NODE, parent.array()).position(stack.position() - NODE);
            int depth = parent.getInt(DIGEST);
            int children = tree.children(parent.getInt(DIGEST - Integer.BYTES), depth);
            if (stack.remaining() < children * NODE) {
                stack = ByteBuffer.allocate(2 * stack.capacity() + children * NODE)
                        .put(stack.flip());
            }
            for (int child = 0; child < children; child++) {
                sha.update(parent.putInt(DIGEST, child).array());
                sha.digest(stack.array(), stack.position(), DIGEST);
                stack.position(stack.position() + DIGEST).putInt(depth + 1);
            }
            childless += children == 0 ? 1 : 0;
            maxDepth = Math.max(maxDepth, depth);
            if (++visited % NODES_BETWEEN_OFFERS == 0 && stack.position() > NODE) {
                share(stack);
            }
        }
        nodes.addAndGet(visited);
        leaves.addAndGet(childless);
        deepest.accumulateAndGet(maxDepth, Math::max);
    }

    void share(ByteBuffer stack) {
        Integer thief = thieves.poll();
        if (thief != null) {
            give.send(thief, takeHalf(stack));
        } else if (tasks.get() < threads) {
            spawn(takeHalf(stack));
        }
    }

    /** Takes every other node, so that both halves have their share of the large subtrees near the root. */
    static byte[] takeHalf(ByteBuffer stack) {
        int count = stack.position() / NODE;
        byte[] taken = new byte[count / 2 * NODE];
        for (int i = 0; i < count; i++) {
            System.arraycopy(stack.array(), i * NODE, i % 2 == 0 ? stack.array() : taken, i / 2 * NODE, NODE);
        }
        stack.position(stack.position() - taken.length);
        return taken;
    }
}
