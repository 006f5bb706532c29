package dev.gex.internal.progress;

import dev.gex.CollectiveTimeoutException;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts the operations that something waits for. Any thread may count, with any lock held, since ending an operation
 * runs no code of the user's.
 */
public class CompletionCounter implements BooleanSupplier {
    /** The state's lowest bit says that callbacks have yet to run, and the rest is the number of operations. */
    private static final long CALLBACKS = 1;

    private static final long OPERATION = 2;

    private final @Nullable CompletionCounter whole;
    private final AtomicLong state = new AtomicLong();
    private volatile @Nullable GexException failure;

    /** Wakes the threads that sleep until this count is done. Null if none can be asleep. */
    private volatile @Nullable Waiters waiters;

    /** Those threads. Guarded by the lock of the client's {@link Waiters}. */
    private @Nullable WaiterList sleepers;

    /** Makes a counter whose operations also count towards {@code whole}. */
    CompletionCounter(@Nullable CompletionCounter whole) {
        this.whole = whole;
    }

    /** Counts one more operation. */
    public final void expect() {
        state.addAndGet(OPERATION);
        if (whole != null) {
            whole.expect();
        }
    }

    /** Ends one operation. The change of the count publishes its data to the waiter. */
    public final void arrive(@Nullable GexException cause) {
        if (cause != null && failure == null) {
            failure = cause;
        }
        long left = state.addAndGet(-OPERATION);
        if (left == 0) {
            wakeSleepers();
        } else if (left == CALLBACKS) {
            callbacksAreDue();
        }
        if (whole != null) {
            whole.arrive(cause);
        }
    }

    /** Says whether nothing is pending, be it through success or failure, and any callbacks have begun to run. */
    public final boolean isDone() {
        return state.get() == 0;
    }

    /** Does {@link #isDone}, so that a counter is the condition of its own wait. */
    @Override
    public final boolean getAsBoolean() {
        return isDone();
    }

    /** Keeps the count from being done until {@link #beginCallbacks}, and says whether it was in time for that. */
    final boolean holdForCallbacks() {
        for (long current; (current = state.get()) != 0; ) {
            if (state.compareAndSet(current, current | CALLBACKS)) {
                return true;
            }
        }
        return false;
    }

    /** Called when the last operation has ended, if the count is {@linkplain #holdForCallbacks held}. */
    void callbacksAreDue() {}

    final void beginCallbacks() {
        state.set(0);
    }

    /** Has {@code toTell} told when the count is done. The caller then looks at the count once more. */
    final void notifyOnceDone(Waiters toTell) {
        waiters = toTell;
    }

    final WaiterList sleepers() {
        if (sleepers == null) {
            sleepers = new WaiterList();
        }
        return sleepers;
    }

    void wakeSleepers() {
        Waiters toTell = waiters;
        if (toTell != null) {
            waiters = null;
            toTell.wakeAll(this);
        }
    }

    final @Nullable GexException failure() {
        return failure;
    }

    final void clearFailure() {
        failure = null;
    }

    /** Throws a copy of a failure, so that its stack trace is the waiter's and not the poller's. */
    static void rethrow(ClientState clientState, @Nullable GexException cause) {
        if (cause instanceof PeerFailedException peer) {
            clientState.failedPeers().acknowledge(peer.rank());
            throw new PeerFailedException(peer.rank(), String.valueOf(peer.getMessage()));
        }
        if (cause instanceof CollectiveTimeoutException timeout) {
            throw new CollectiveTimeoutException(timeout.absentRanks(), String.valueOf(timeout.getMessage()));
        }
        if (cause != null) {
            throw new GexException(String.valueOf(cause.getMessage()), cause.getCause());
        }
    }
}
