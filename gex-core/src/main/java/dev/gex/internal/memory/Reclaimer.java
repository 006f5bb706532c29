package dev.gex.internal.memory;

import java.lang.ref.Cleaner;

/**
 * Frees native resources once nothing can reach them, which is what keeps a stale view from faulting.
 *
 * <p>The collector cannot see native memory, and a program that allocates little on the heap might never run it. So,
 * as the JDK does for direct buffers, this asks for a collection whenever the amount held has doubled. The tally is per
 * process because the resources are.
 */
public final class Reclaimer {
    /** What a resource weighs at least, so that many small mappings cannot reach the kernel's limit on their number. */
    public static final long MAPPING_WEIGHT = 256 << 10;

    private static final long FIRST_LIMIT = 512L << 20;
    private static final Cleaner CLEANER = Cleaner.create(task -> new Thread(task, "gex-reclaimer"));

    private static long held;
    private static long limit = FIRST_LIMIT;

    private Reclaimer() {}

    /** Runs {@code release}, which must not refer to {@code owner}, once that is unreachable. */
    public static void register(Object owner, long weight, Runnable release) {
        CLEANER.register(owner, () -> {
            release.run();
            forget(weight);
        });
        if (add(weight)) {
            System.gc();
        }
    }

    private static synchronized boolean add(long weight) {
        held += weight;
        if (held <= limit) {
            return false;
        }
        limit = 2 * held;
        return true;
    }

    private static synchronized void forget(long weight) {
        held -= weight;
        limit = Math.max(FIRST_LIMIT, Math.min(limit, 2 * held));
    }
}
