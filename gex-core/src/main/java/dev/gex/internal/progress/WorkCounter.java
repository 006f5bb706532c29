package dev.gex.internal.progress;

import dev.gex.GexException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Counts work outside the library's polls that may still send messages, and that quiescence must therefore wait for. It
 * also keeps the failures of work that nobody waits for, until {@code quiesce} or {@code close} throws them.
 */
public final class WorkCounter {
    private final AtomicLong unfinished = new AtomicLong();

    private final AtomicReference<@Nullable Failures> failures = new AtomicReference<>();

    private record Failures(GexException first, long others) {}

    public void begin() {
        unfinished.incrementAndGet();
    }

    public void end() {
        unfinished.decrementAndGet();
    }

    public boolean isIdle() {
        return unfinished.get() == 0;
    }

    /** Records a failure. Only the first is kept, and the others are counted. */
    public void fail(GexException failure) {
        failures.updateAndGet(
                known -> known == null ? new Failures(failure, 0) : new Failures(known.first, known.others + 1));
    }

    public boolean hasFailure() {
        return failures.get() != null;
    }

    /** Returns what has failed since the last call, or null. */
    public @Nullable GexException takeFailure() {
        Failures known = failures.getAndSet(null);
        if (known == null) {
            return null;
        }
        GexException first = known.first;
        return known.others == 0
                ? first
                : new GexException("%s (and %d more have failed)".formatted(first.getMessage(), known.others), first);
    }
}
