package dev.gex.internal.progress;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import org.jspecify.annotations.Nullable;

/** Counts the operations that something waits for. Changed under the engine's lock, and read by any thread. */
public class CompletionCounter {
    private final @Nullable CompletionCounter whole;
    private volatile int pending;
    private volatile @Nullable GexException failure;

    /** Makes a tally whose operations also count towards {@code whole}. */
    CompletionCounter(@Nullable CompletionCounter whole) {
        this.whole = whole;
    }

    /** Counts one more operation. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    public final void expect() {
        pending++;
        if (whole != null) {
            whole.expect();
        }
    }

    /** Ends one operation. The store to {@code pending} publishes its data to the waiter. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    public final void arrive(@Nullable GexException cause) {
        if (cause != null && failure == null) {
            failure = cause;
        }
        if (--pending == 0) {
            settled();
        }
        if (whole != null) {
            whole.arrive(cause);
        }
    }

    /** Says whether nothing is pending, be it through success or failure. */
    public final boolean isSettled() {
        return pending == 0;
    }

    /** Called under the lock when the last operation has ended. */
    void settled() {}

    final @Nullable GexException failure() {
        return failure;
    }

    final void clearFailure() {
        failure = null;
    }

    /** Throws a copy of a failure, so that its stack trace is the waiter's and not the poller's. */
    static void rethrow(Health health, @Nullable GexException cause) {
        if (cause instanceof PeerFailedException peer) {
            health.acknowledge(peer.rank());
            throw new PeerFailedException(peer.rank(), String.valueOf(peer.getMessage()));
        }
        if (cause != null) {
            throw new GexException(String.valueOf(cause.getMessage()), cause.getCause());
        }
    }
}
