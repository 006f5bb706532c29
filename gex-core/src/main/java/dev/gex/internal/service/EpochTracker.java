package dev.gex.internal.service;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import org.jspecify.annotations.Nullable;

/**
 * Groups the operations to one member into epochs, for fences. An epoch completes only after the previous one has. A
 * fence closes the current epoch, so it waits only for earlier operations and cannot be starved by threads that keep
 * starting new ones. A failure propagates to every later epoch.
 */
public final class EpochTracker {
    private final ProgressEngine engine;
    private @Nullable Completion last;
    private boolean open;

    EpochTracker(ProgressEngine engine) {
        this.engine = engine;
    }

    /** Closes the epoch, and returns an event for the remote completion of everything started so far. */
    public synchronized Event closeEpoch() {
        return last == null ? Event.done() : eventOf(last);
    }

    /** Closes the epoch, and returns an event for the local completion of everything started so far. */
    public synchronized Event closeEpochLocal() {
        return last == null ? Event.done() : eventOf(last.part(EventCategory.LOCAL));
    }

    /**
     * Returns the open epoch. It cannot complete until the caller has added its operations and called {@link #leave}.
     */
    synchronized Completion enter() {
        Completion epoch = open && last != null ? last : new Completion(engine, "fence");
        epoch.part(EventCategory.LOCAL).expect();
        if (!open && last != null) {
            include(epoch, last);
            include(epoch.part(EventCategory.LOCAL), last.part(EventCategory.LOCAL));
        }
        last = epoch;
        open = true;
        return epoch;
    }

    static void leave(Completion epoch) {
        epoch.part(EventCategory.LOCAL).arrive(null);
    }

    /**
     * Closes the epoch if its event is still pending, because no operation may be added once a thread can wait for it.
     */
    private Event eventOf(Completion completion) {
        Event event = completion.orDone();
        open &= event != completion;
        return event;
    }

    private static void include(Completion whole, Completion part) {
        whole.expect();
        part.onCompletion(whole::arrive);
    }
}
