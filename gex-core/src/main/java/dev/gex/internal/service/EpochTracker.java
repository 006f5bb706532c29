package dev.gex.internal.service;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import org.jspecify.annotations.Nullable;

/**
 * Counts the operations towards one member in epochs, each of which includes the one before. A fence ends the epoch, so
 * it waits for what came before it and cannot be starved by other threads that go on adding. A failure passes to every
 * later epoch.
 */
public final class EpochTracker {
    private final ProgressEngine engine;
    private @Nullable Completion last;
    private boolean open;

    EpochTracker(ProgressEngine engine) {
        this.engine = engine;
    }

    /** Returns the event of the remote completion of everything started so far. */
    public synchronized Event cut() {
        return last == null ? Event.done() : handOut(last);
    }

    /** Returns the event of its local completion. */
    public synchronized Event cutLocal() {
        return last == null ? Event.done() : handOut(last.part(EventCategory.LOCAL));
    }

    /** Returns the open epoch, which stays pending until the caller has counted its operations and {@link #leave}s. */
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

    /** Nothing more may count in an event once somebody can wait for it. */
    private Event handOut(Completion completion) {
        Event event = completion.orDone();
        open &= event != completion;
        return event;
    }

    private static void include(Completion whole, Completion part) {
        whole.expect();
        part.onCompletion(whole::arrive);
    }
}
