package dev.gex.scripted;

import dev.gex.Gex;
import dev.gex.spi.Conduit;
import dev.gex.spi.ConduitContext;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A network among thread ranks that misbehaves as a test tells it to. It runs one job, and any thread may steer it
 * before or during that.
 *
 * <pre>{@code
 * ScriptedNetwork network = new ScriptedNetwork(3, seed);
 * network.links().forEach(link -> link.window(4096).refuseAtRandom(0.2).reorder().delayUpTo(Duration.ofMillis(1)));
 * network.afterFrames(500, () -> network.fail(2));
 * network.run(client -> ...);
 * }</pre>
 *
 * <p>The seed fixes each link's random choices, though not how the ranks' threads interleave. A job fails if the core
 * breaks the rules of {@link Conduit}. This object's monitor guards the state of all links and conduits.
 */
public final class ScriptedNetwork {
    private final long seed;
    private final ScriptedLink[][] links;
    private final ScriptedConduit[] conduits;
    private final Map<Hook, Runnable> hooks = new ConcurrentHashMap<>();
    private final Map<Long, Runnable> cues = new HashMap<>();
    private final AtomicReference<AssertionError> violation = new AtomicReference<>();
    private long frames;

    /** The calls on a conduit that a test can {@linkplain #before intercept}. */
    public enum Step {
        CLAIM,
        RECEIVE,
        FLUSH
    }

    private record Hook(int rank, Step step) {}

    public ScriptedNetwork(int ranks, long seed) {
        this.seed = seed;
        this.links = new ScriptedLink[ranks][ranks];
        this.conduits = new ScriptedConduit[ranks];
        SplittableRandom random = new SplittableRandom(seed);
        for (ScriptedLink[] row : links) {
            Arrays.setAll(row, unused -> new ScriptedLink(this, random.split()));
        }
    }

    /** Runs a job in which no two ranks share memory. */
    public void run(Gex.Program program) {
        run(Gex.builder().set("use.shm", "no"), program);
    }

    /** Runs a job with other settings. Ranks that share memory under them do not use this network. */
    public void run(Gex.Builder builder, Gex.Program program) {
        carry(() -> builder.conduit(ScriptedProvider.NAME).run(size(), program));
    }

    /** Runs a job that starts its ranks' threads by itself, with the conduit {@code scripted}. */
    public void carry(Runnable job) {
        ScriptedProvider.NETWORK.set(this::open);
        try {
            job.run();
        } finally {
            ScriptedProvider.NETWORK.remove();
        }
        if (violation.get() != null) {
            throw violation.get();
        }
    }

    /** Returns the link that carries frames from one rank to another, and not back. */
    public ScriptedLink link(int from, int to) {
        return links[from][to];
    }

    public List<ScriptedLink> links() {
        return Arrays.stream(links).flatMap(Arrays::stream).toList();
    }

    /**
     * Cuts a rank off, and tells every other that it has failed. Its thread lives on, and is told that all the others
     * have failed, so that it can close its client. Every rank must have opened its conduit.
     */
    public void fail(int rank) {
        for (int other = 0; other < size(); other++) {
            link(rank, other).drop();
            link(other, rank).drop();
        }
        for (int other = 0; other < size(); other++) {
            if (other != rank) {
                reportFailure(other, rank);
                reportFailure(rank, other);
            }
        }
    }

    /** Tells one rank that another cannot be reached, as a real conduit does at its time-out. */
    private void reportFailure(int observer, int failed) {
        conduit(observer).failures().peerFailed(failed, "was failed by the script");
    }

    /** Has one rank give up its link to another, and leave the verdict to its launcher. */
    public void reportUnreachable(int observer, int peer) {
        conduit(observer).failures().peerUnreachable(peer, "was cut off by the script");
    }

    /** Runs a cue once so many more frames have been committed on all links, on the thread that commits the last. */
    public void afterFrames(long count, Runnable cue) {
        synchronized (this) {
            cues.merge(frames + count, cue, (first, second) -> () -> {
                first.run();
                second.run();
            });
        }
    }

    /** Runs a hook at the start of each such call on a rank's conduit, in place of any earlier. It may block or throw. */
    public void before(int rank, Step step, Runnable hook) {
        hooks.put(new Hook(rank, step), hook);
    }

    @Override
    public String toString() {
        return "ScriptedNetwork(%d, %d)".formatted(size(), seed);
    }

    int size() {
        return conduits.length;
    }

    synchronized ScriptedConduit open(ConduitContext context) {
        conduits[context.rank()] = new ScriptedConduit(this, context);
        return conduit(context.rank());
    }

    synchronized ScriptedConduit conduit(int rank) {
        return conduits[rank];
    }

    void runHook(int rank, Step step) {
        hooks.getOrDefault(new Hook(rank, step), () -> {}).run();
    }

    void countFrame() {
        Runnable cue;
        synchronized (this) {
            cue = cues.remove(++frames);
        }
        if (cue != null) {
            cue.run();
        }
    }

    /** Keeps the first broken rule for {@link #run}, since the core may catch what is thrown here. */
    void require(boolean holds, String rule) {
        if (!holds) {
            AssertionError error = new AssertionError("on " + this + " the core broke the rule that " + rule);
            violation.compareAndSet(null, error);
            throw error;
        }
    }
}
