package dev.gex.internal.rpc;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.ProgressLock;
import org.jspecify.annotations.Nullable;

/**
 * Groups the operations to one member into epochs, for fences. An epoch completes only after the previous one has. A
 * fence closes the current epoch, so it waits only for earlier operations and cannot be starved by threads that keep
 * starting new ones. A failure propagates to every later epoch.
 */
public final class EpochTracker {
    private final ProgressEngine engine;

    /** A completion callback may start operations, so this is no monitor. */
    private final ProgressLock lock = new ProgressLock();

    private @Nullable Completion last;
    private boolean open;

    EpochTracker(ProgressEngine engine) {
        this.engine = engine;
    }

    /** Closes the epoch, and returns an event for the remote completion of everything started so far. */
    public Event closeEpoch() {
        return close(false);
    }

    /** Closes the epoch, and returns an event for the local completion of everything started so far. */
    public Event closeEpochLocal() {
        return close(true);
    }

    /** Returns the open epoch. It cannot complete until the caller has added its operations and called {@link #leave}. */
    Completion enter() {
        Completion previous;
        Completion epoch;
        lock.lockAwake();
        try {
            previous = last;
            epoch = open && previous != null ? previous : new Completion(engine, "fence");
            epoch.part(EventCategory.LOCAL).expect();
            last = epoch;
            open = true;
        } finally {
            lock.unlock();
        }
        if (previous != null && previous != epoch) {
            include(epoch, previous);
            include(epoch.part(EventCategory.LOCAL), previous.part(EventCategory.LOCAL));
        }
        return epoch;
    }

    static void leave(Completion epoch) {
        epoch.part(EventCategory.LOCAL).arrive(null);
    }

    /** Closes the epoch if its event is still pending, because no operation may be added once a thread can wait for it. */
    private Event close(boolean local) {
        lock.lockAwake();
        try {
            Event event = last == null ? Event.done() : (local ? last.part(EventCategory.LOCAL) : last).orDone();
            open &= !(event instanceof Completion);
            return event;
        } finally {
            lock.unlock();
        }
    }

    private static void include(Completion whole, Completion part) {
        whole.expect();
        part.onCompletion(whole::arrive);
    }
}
