package dev.gex.internal.progress;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The event of operations that may still be pending. It is handed to the user only after all have been counted. */
public final class Completion extends CompletionCounter implements Event {
    private static final Callback TAKEN = new Callback(cause -> {}, null);

    private static final AtomicReferenceFieldUpdater<Completion, @Nullable Callback> CALLBACKS =
            AtomicReferenceFieldUpdater.newUpdater(Completion.class, Callback.class, "callbacks");

    private final ProgressEngine engine;
    private final String operation;
    private @Nullable Map<EventCategory, Completion> leaves;

    /** The newest callback, or {@link #TAKEN}. A poll takes them, so a lock here could put it to sleep. */
    private volatile @Nullable Callback callbacks;

    /** Set before a thread becomes drowsy and tests this event, and read after the count has reached 0. */
    private volatile boolean endIsProgress;

    private record Callback(
            Consumer<@Nullable GexException> action,
            @Nullable Callback earlier) {}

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

    /** Makes the event of a call whose operations also count in this one. */
    public Completion child(String call) {
        return new Completion(engine, call, this);
    }

    /** Returns this event, or the shared one if it has already succeeded. */
    public Event orDone() {
        return isDone() && failure() == null ? Events.DONE : this;
    }

    ProgressEngine engine() {
        return engine;
    }

    @Override
    public void await() {
        if (!isDone()) {
            engine.checkCanCommunicate(operation);
            engine.waits().await(this, operation);
        }
        if (leaves != null) {
            engine.pollForCallbacks();
        }
        rethrow(engine.state(), failure());
    }

    @Override
    public boolean await(Duration timeout) {
        if (!isDone()) {
            engine.checkCanCommunicate(operation);
            engine.waits().await(Wait.EVENT, this, WaitLoop.nanosOf(timeout), operation);
        }
        return test();
    }

    @Override
    public boolean test() {
        if (!isDone()) {
            engine.state().checkJob(operation);
            return false;
        }
        rethrow(engine.state(), failure());
        return true;
    }

    @Override
    public Event leaf(EventCategory category) {
        Objects.requireNonNull(category, "category");
        return leaves == null ? this : leaves.getOrDefault(category, this);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // TAKEN is a marker.
    public void onCompletion(Consumer<@Nullable GexException> callback) {
        Objects.requireNonNull(callback, "callback");
        for (Callback earlier; holdForCallbacks() && (earlier = callbacks) != TAKEN; ) {
            if (CALLBACKS.compareAndSet(this, earlier, new Callback(callback, earlier))) {
                return;
            }
        }
        callback.accept(failure());
    }

    @Override
    public CompletableFuture<@Nullable Void> toFuture() {
        CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
        onCompletion(cause -> Events.complete(future, cause));
        return future;
    }

    @Override
    void callbacksAreDue() {
        engine.scheduleCallbacks(this);
    }

    /**
     * Has this event's end wake a {@link Wait#PROGRESS}. It may come outside any poll, in another thread's call of a
     * collective or a window.
     */
    void countEndAsProgress() {
        if (!endIsProgress) {
            endIsProgress = true;
        }
    }

    @Override
    void wakeSleepers() {
        super.wakeSleepers();
        if (endIsProgress) {
            engine.noteProgress();
        }
    }

    /** Makes the event done, and runs its callbacks. Called under the dispatch lock. */
    void runCallbacks() {
        beginCallbacks();
        ArrayDeque<Consumer<@Nullable GexException>> due = new ArrayDeque<>(1);
        for (Callback each = CALLBACKS.getAndSet(this, TAKEN); each != null; each = each.earlier()) {
            due.push(each.action());
        }
        for (Consumer<@Nullable GexException> callback : due) {
            engine.runContinuation("a completion callback of " + operation, () -> callback.accept(failure()));
        }
        wakeSleepers();
    }

    @Override
    public String toString() {
        return "Event[" + operation + (isDone() ? failure() == null ? ", done]" : ", failed]" : ", pending]");
    }
}
