package dev.gex.window;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.GexException;
import dev.gex.internal.port.Ledger;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The event of an operation under {@link Protocol#FLUSH_LOCAL}. A wait covers all that has been started towards the
 * target by then. Tests and callbacks follow what had been started at the first of them, so that an event that has
 * been complete stays so.
 */
final class Flush implements Event {
    private final Ledger ledger;
    private @Nullable Event followed;

    Flush(Ledger ledger) {
        this.ledger = ledger;
    }

    @Override
    public void await() {
        follow();
        ledger.cut().await();
    }

    @Override
    public boolean await(Duration timeout) {
        follow();
        return ledger.cut().await(timeout);
    }

    @Override
    public boolean test() {
        return follow().test();
    }

    @Override
    public Event leaf(EventCategory category) {
        return this;
    }

    @Override
    public void onCompletion(Consumer<@Nullable GexException> callback) {
        follow().onCompletion(callback);
    }

    @Override
    public CompletableFuture<@Nullable Void> toFuture() {
        return follow().toFuture();
    }

    private synchronized Event follow() {
        if (followed == null) {
            followed = ledger.cut();
        }
        return followed;
    }

    @Override
    public String toString() {
        return "Event[flush]";
    }
}
