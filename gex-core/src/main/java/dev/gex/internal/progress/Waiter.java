package dev.gex.internal.progress;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One thread in one wait that has outlasted its first polls. {@link Waiters} reuses it, so that waiting allocates nothing. */
final class Waiter {
    final WaiterList.Node inAll = new WaiterList.Node(this);
    final WaiterList.Node inTopic = new WaiterList.Node(this);

    // What is waited for. Other threads read these only while the waiter is listed.
    Wait kind = Wait.SERVICE;
    BooleanSupplier condition = () -> false;
    String operation = "";

    /** For {@link Wait#ROOM}: the target's job rank, and above it a number that threads with the same need share. */
    long room;

    /** A late unpark may read the thread of a later wait, or none, which does no harm. */
    @Nullable
    Thread thread;

    long start;
    long timeout;

    /** When this thread last saw progress. */
    long idleSince;

    /** How many failures of ranks had been reported when the wait began. */
    int failuresKnown;

    /** Whether the wait has come as far as to prepare for sleep, and whether it has been listed since. */
    boolean drowsy;

    boolean hasSlept;

    // The counts of Waiters that the last look at the condition has covered.
    long progressSeen;
    int alarmsSeen;

    /** Whether it is off the lists. */
    volatile boolean signalled = true;

    /** Returns the nanoseconds until the wait's time is up. */
    long nanosLeft(long now) {
        return timeout == Backoff.FOREVER ? timeout : timeout - (now - start);
    }

    /** Lets go of what the user gave. */
    void clear() {
        condition = () -> false;
        thread = null;
        drowsy = false;
        hasSlept = false;
    }
}
