package dev.gex.internal.port;

import dev.gex.Event;
import dev.gex.GexException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The pending events of one route, kept as a count for each epoch. A fence ends the epoch, so it waits for what came
 * before it and cannot be starved by other threads that go on adding. Nothing calls Gex while holding the monitor.
 */
public final class Ledger {
    private final Route route;
    private final Deque<Epoch> epochs = new ArrayDeque<>(2);
    private @Nullable Epoch open;

    /** A route fails only for good, so the failure is kept for every later fence. */
    private @Nullable GexException failure;

    private static final class Epoch {
        final Countdown event;
        long pending;

        Epoch(Route route) {
            event = new Countdown(route);
        }
    }

    public Ledger(Route route) {
        this.route = route;
    }

    /** Counts an event until it completes. */
    public void add(Event event) {
        if (!Event.done().equals(event)) {
            Epoch epoch = join();
            event.onCompletion(cause -> leave(epoch, cause));
        }
    }

    /** Returns the event of everything added so far. */
    public synchronized Event cut() {
        open = null;
        if (failure != null) {
            Countdown failed = new Countdown(route);
            failed.end(failure);
            return failed;
        }
        return epochs.isEmpty() ? Event.done() : epochs.getLast().event;
    }

    private synchronized Epoch join() {
        if (open == null) {
            open = new Epoch(route);
            epochs.add(open);
        }
        open.pending++;
        return open;
    }

    private void leave(Epoch epoch, @Nullable GexException cause) {
        synchronized (this) {
            epoch.pending--;
            failure = failure == null ? cause : failure;
        }
        while (true) {
            Epoch over;
            GexException outcome;
            synchronized (this) {
                if (epochs.isEmpty() || epochs.getFirst().pending > 0) {
                    return;
                }
                over = epochs.removeFirst();
                outcome = failure;
                if (epochs.isEmpty()) {
                    open = null;
                }
            }
            over.event.end(outcome);
        }
    }
}
