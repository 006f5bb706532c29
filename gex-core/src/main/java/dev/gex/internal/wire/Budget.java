package dev.gex.internal.wire;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The memory that one client holds because another rank has not taken it yet: queued frames and operations, copies of
 * sources, and the arguments and results of remote calls. All back-pressure is decided from it. Any thread may use it,
 * with any lock held. A charge never fails; whoever would add more asks first.
 *
 * <p>Memory held for this rank's own requests makes its callers wait. Memory held for replies cannot do that, since a
 * reply never waits. It {@linkplain #isPaused pauses} the requests of the rank that asked instead. They resume as soon
 * as that rank polls, since replies are never paused.
 */
public final class Budget {
    /** About what a queued message or operation takes on the heap, besides its data. */
    public static final int OVERHEAD = 256;

    private static final long SMALLEST_SHARE = 64 << 10;
    private static final long LARGEST_SHARE = 1 << 20;
    private static final long MOST_OWED = 64 << 10;
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    private final AtomicLong total = new AtomicLong();
    private final AtomicLongArray owed;
    private long limit = Long.MAX_VALUE;
    private long share = LARGEST_SHARE;

    Budget(int ranks) {
        this.owed = new AtomicLongArray(ranks);
    }

    /** Sets the size, which is the same on every rank. Called at start-up. */
    public void resize(long nbytes) {
        limit = Math.min(nbytes, HEAP / 8);
        share = Math.min(nbytes, Math.max(SMALLEST_SHARE, Math.min(LARGEST_SHARE, nbytes / owed.length())));
    }

    public long used() {
        return total.get();
    }

    /** Returns the total past which senders wait. */
    public long limit() {
        return limit;
    }

    /** Returns how many bytes any one peer may have, however much the others have. It is the same on every rank. */
    public long share() {
        return share;
    }

    /** Counts bytes of requests, or with a negative number gives them back. */
    public void charge(long nbytes) {
        if (nbytes != 0) {
            total.addAndGet(nbytes);
        }
    }

    /** Does {@link #charge} for the answers to a job rank. */
    public void chargeAnswer(int rank, long nbytes) {
        owed.addAndGet(rank, nbytes);
        total.addAndGet(nbytes);
    }

    /** Says whether so many more bytes may be copied to spare a caller a wait. */
    public boolean mayCopy(long nbytes) {
        return total.get() + nbytes <= limit;
    }

    /** Says whether the heap is at risk, so that even a non-blocking call has to wait. */
    public boolean isExhausted() {
        return total.get() > HEAP / 4;
    }

    /** Says whether a rank's requests are to stay unread until it has taken more of its answers. */
    public boolean isPaused(int rank) {
        return owed.get(rank) > MOST_OWED;
    }
}
