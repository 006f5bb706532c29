package dev.gex.internal.memory;

import dev.gex.GexException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Frees native resources only once they are unreachable, so that a stale view can never crash the JVM.
 *
 * <p>The garbage collector cannot see native memory, and a program that allocates little on the heap might never
 * trigger it. So, as the JDK does for direct buffers, this class requests a collection whenever the amount held has
 * doubled. The total is static because the resources belong to the whole process.
 */
public final class Reclaimer {
    private static final long FIRST_LIMIT = 512L << 20;
    private static final int RETRIES = 2;
    private static final long FREEING_NANOS = 50_000_000;

    /**
     * The cleaner is strongly reachable only from its pending actions. So its thread ends after the last of them, and
     * the class loader can be unloaded.
     */
    private static WeakReference<@Nullable Cleaner> current = new WeakReference<>(null);

    private static long held;
    private static long limit = FIRST_LIMIT;

    private Reclaimer() {}

    /** Runs {@code release}, which must not refer to {@code owner}, once {@code owner} is unreachable. */
    public static void register(Object owner, long weight, Runnable release) {
        Cleaner cleaner = cleaner();
        cleaner.register(owner, () -> {
            release.run();
            forget(weight);
            Reference.reachabilityFence(cleaner);
        });
        if (add(weight)) {
            System.gc();
        }
    }

    /**
     * Throws if {@code obstacle} returns a problem, and still does after garbage collections have freed unreachable
     * resources.
     *
     * @param purpose the action that needs the resource, worded to follow "cannot" in the error message
     */
    public static void require(String purpose, Supplier<@Nullable String> obstacle) {
        String problem = obstacle.get();
        for (int retry = 0; problem != null && retry < RETRIES; retry++) {
            System.gc();
            LockSupport.parkNanos(FREEING_NANOS);
            problem = obstacle.get();
        }
        if (problem != null) {
            throw new GexException("cannot " + purpose + ": " + problem);
        }
    }

    private static synchronized Cleaner cleaner() {
        Cleaner cleaner = current.get();
        if (cleaner == null) {
            cleaner = Cleaner.create();
            current = new WeakReference<>(cleaner);
        }
        return cleaner;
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
