package dev.gex.window;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import dev.gex.internal.progress.Events;
import dev.gex.internal.rpc.EpochTracker;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The event of an operation under {@link Protocol#FLUSH_LOCAL}. A wait covers every operation that has been started to
 * the target by the time of the wait. Tests and callbacks cover only the operations that had been started when the
 * event was first used, so that an event that has tested complete stays complete.
 */
final class Flush implements Events.Forwarding {
    private final EpochTracker epochs;
    private final AtomicReference<@Nullable Event> epochEvent = new AtomicReference<>();

    Flush(EpochTracker epochs) {
        this.epochs = epochs;
    }

    @Override
    public void await() {
        target();
        epochs.closeEpochLocal().await();
    }

    @Override
    public boolean await(Duration timeout) {
        target();
        return epochs.closeEpochLocal().await(timeout);
    }

    @Override
    public boolean test() {
        return target().test();
    }

    @Override
    public Event leaf(EventCategory category) {
        return this;
    }

    @Override
    public void onCompletion(Consumer<@Nullable GexException> callback) {
        target().onCompletion(callback);
    }

    @Override
    public CompletableFuture<@Nullable Void> toFuture() {
        return target().toFuture();
    }

    @Override
    public Event target() {
        return Objects.requireNonNull(
                epochEvent.updateAndGet(known -> known != null ? known : epochs.closeEpochLocal()));
    }

    @Override
    public String toString() {
        return "Event[flush]";
    }
}
