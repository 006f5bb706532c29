package dev.gex.internal.progress;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Records whether the user's threads wait, poll or complete waits. A closing rank uses it to tell whether this rank is idle. */
public final class WaitActivity {
    private final AtomicInteger sleeping = new AtomicInteger();
    private final AtomicLong polls = new AtomicLong();
    private final AtomicLong successes = new AtomicLong();

    /** Polls and successes are frequent, so they are counted only once some rank has asked. */
    private volatile boolean counting;

    public void startCounting() {
        counting = true;
    }

    /** Notes a poll by the user, or by a wait that spins. */
    public void notePoll() {
        if (counting) {
            polls.incrementAndGet();
        }
    }

    /** Says whether a thread of the user's is in a wait that has gone to sleep. */
    public boolean isSleeping() {
        return sleeping.get() > 0;
    }

    public long polls() {
        return polls.get();
    }

    /** Returns a count that grows whenever a wait has got what it wanted. */
    public long successes() {
        return successes.get();
    }

    void noteSuccess() {
        if (counting) {
            successes.incrementAndGet();
        }
    }

    void addSleepers(int change) {
        sleeping.addAndGet(change);
    }
}
