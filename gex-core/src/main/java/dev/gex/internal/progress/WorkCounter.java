package dev.gex.internal.progress;

import java.util.concurrent.atomic.AtomicLong;

/** Counts work outside the library's polls that may still send messages, and that quiescence must therefore wait for. */
public final class WorkCounter {
    private final AtomicLong unfinished = new AtomicLong();

    public void begin() {
        unfinished.incrementAndGet();
    }

    public void end() {
        unfinished.decrementAndGet();
    }

    public boolean isIdle() {
        return unfinished.get() == 0;
    }
}
