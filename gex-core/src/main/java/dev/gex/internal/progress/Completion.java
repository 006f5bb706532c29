package dev.gex.internal.progress;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The event of operations that may still be pending. It is handed to the user only after all have been counted. */
public final class Completion extends CompletionCounter implements Event {
    private final ProgressEngine engine;
    private final String operation;
    private @Nullable Map<EventCategory, Completion> leaves;
    private @Nullable List<Consumer<@Nullable GexException>> callbacks;

    /** Makes the event of the call named {@code operation}. */
    public Completion(ProgressEngine engine, String operation) {
        this(engine, operation, null);
    }

    private Completion(ProgressEngine engine, String operation, @Nullable Completion whole) {
        super(whole);
        this.engine = engine;
        this.operation = operation;
    }

    /** Returns the part that {@link #leaf} gives for a category, making it on first use. */
    public Completion part(EventCategory category) {
        if (leaves == null) {
            leaves = new EnumMap<>(EventCategory.class);
        }
        return leaves.computeIfAbsent(category, unused -> new Completion(engine, operation, this));
    }

    /** Returns this event, or the shared one if it has already succeeded. */
    public Event orDone() {
        return isSettled() && failure() == null ? Events.DONE : this;
    }

    ProgressEngine engine() {
        return engine;
    }

    @Override
    public void await() {
        if (!isSettled()) {
            engine.admit(operation);
            for (long wait = ProgressEngine.FRESH; !isSettled(); ) {
                wait = engine.pause(wait, operation);
            }
        }
        rethrow(engine.health(), failure());
    }

    @Override
    public boolean await(Duration timeout) {
        if (!isSettled()) {
            engine.admit(operation);
            engine.await(this::isSettled, timeout, operation);
        }
        return test();
    }

    @Override
    public boolean test() {
        if (!isSettled()) {
            engine.health().checkJob(operation);
            return false;
        }
        rethrow(engine.health(), failure());
        return true;
    }

    @Override
    public Event leaf(EventCategory category) {
        Objects.requireNonNull(category, "category");
        return leaves == null ? this : leaves.getOrDefault(category, this);
    }

    @Override
    public void onCompletion(Consumer<@Nullable GexException> callback) {
        Objects.requireNonNull(callback, "callback");
        engine.checkMayLock();
        engine.lock();
        try {
            if (!isSettled()) {
                if (callbacks == null) {
                    callbacks = new ArrayList<>();
                }
                callbacks.add(callback);
                return;
            }
        } finally {
            engine.unlock();
        }
        callback.accept(failure());
    }

    @Override
    public CompletableFuture<@Nullable Void> toFuture() {
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        onCompletion(cause -> {
            if (cause == null) {
                future.complete(null);
            } else {
                future.completeExceptionally(cause);
            }
        });
        return future;
    }

    @Override
    void settled() {
        List<Consumer<@Nullable GexException>> due = callbacks;
        callbacks = null;
        if (due != null) {
            due.forEach(callback ->
                    engine.runCallback("a completion callback of " + operation, () -> callback.accept(failure())));
        }
    }

    @Override
    public String toString() {
        return "Event[" + operation + (isSettled() ? failure() == null ? ", done]" : ", failed]" : ", pending]");
    }
}
