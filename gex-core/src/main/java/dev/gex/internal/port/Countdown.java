package dev.gex.internal.port;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event that completes when all of its parts have, or fails with the first that fails. It starts with one part,
 * which its maker ends after adding the others. Handlers take its monitor, so nothing calls Gex while holding that.
 */
public final class Countdown implements Event {
    private final Route route;
    private final Event local;

    private long parts = 1;
    private List<Consumer<@Nullable GexException>> callbacks = List.of();

    /** Written before {@link #settled}, and read after it. */
    private @Nullable GexException failure;

    private volatile boolean settled;

    /** Makes an event of operations on {@code route}, whose waits help to send that route's backlog. */
    public Countdown(Route route) {
        this(route, null);
    }

    /** Makes an event with a leaf for local completion, if {@code local} is not null. */
    public Countdown(Route route, @Nullable Event local) {
        this.route = route;
        this.local = local == null ? this : local;
    }

    /** Adds a part that ends with {@code event}. */
    public void include(Event event) {
        if (!Event.done().equals(event)) {
            add();
            event.onCompletion(this::end);
        }
    }

    synchronized void add() {
        parts++;
    }

    /** Ends one part, well if {@code cause} is null. */
    public void end(@Nullable GexException cause) {
        List<Consumer<@Nullable GexException>> due;
        synchronized (this) {
            if (settled || (--parts > 0 && cause == null)) {
                return;
            }
            failure = cause;
            settled = true;
            due = callbacks;
            callbacks = List.of();
        }
        for (Consumer<@Nullable GexException> callback : due) {
            try {
                callback.accept(cause);
            } catch (RuntimeException e) {
                // This may be any thread's send, which must go on. Thrown by a deferred task, it fails the job.
                route.client().defer(() -> {
                    throw new GexException("a completion callback threw " + e, e);
                });
            }
        }
    }

    /** Returns this event, or the shared one if it has already succeeded. */
    public Event orDone() {
        return settled && failure == null ? Event.done() : this;
    }

    @Override
    public void await() {
        while (!settled) {
            try {
                route.client().pollUntil(this::advance);
            } catch (PeerFailedException e) {
                rethrowIfOurs(e);
            }
        }
        test();
    }

    @Override
    public boolean await(Duration timeout) {
        if (!settled) {
            long start = System.nanoTime();
            try {
                route.client().pollUntil(this::advance, timeout);
            } catch (PeerFailedException e) {
                rethrowIfOurs(e);
                return await(timeout.minusNanos(System.nanoTime() - start));
            }
        }
        return test();
    }

    @Override
    public boolean test() {
        if (!settled) {
            return false;
        }
        if (failure != null) {
            throw failure;
        }
        return true;
    }

    @Override
    public Event leaf(EventCategory category) {
        return Objects.requireNonNull(category, "category") == EventCategory.LOCAL ? local : this;
    }

    @Override
    public void onCompletion(Consumer<@Nullable GexException> callback) {
        Objects.requireNonNull(callback, "callback");
        synchronized (this) {
            if (!settled) {
                if (callbacks.isEmpty()) {
                    callbacks = new ArrayList<>(2);
                }
                callbacks.add(callback);
                return;
            }
        }
        callback.accept(failure);
    }

    @Override
    public CompletableFuture<@Nullable Void> toFuture() {
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        onCompletion(cause -> {
            if (cause != null) {
                future.completeExceptionally(cause);
            }
            future.complete(null);
        });
        return future;
    }

    /** The failure of any rank ends {@code pollUntil}, but this event depends on one alone. */
    private void rethrowIfOurs(PeerFailedException failure) {
        if (failure.rank() == route.jobRank()) {
            throw failure;
        }
    }

    /** A wait inside a deferred task cannot count on other deferred tasks, so it does their sending itself. */
    private boolean advance() {
        if (!settled) {
            route.pump();
        }
        return settled;
    }

    @Override
    public String toString() {
        return "Event[to rank %d, %s]"
                .formatted(route.rank(), !settled ? "pending" : failure == null ? "done" : "failed");
    }
}
