package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * The user's source of one collective. A blocking call that throws gives that memory back to its caller, so the
 * collective then goes on from a copy. Changed under both the dispatch lock and the router's, and read under either.
 */
public final class SourceBuffer {
    private final Span original;
    private @Nullable Span copy;

    public SourceBuffer(Span original) {
        this.original = original;
    }

    boolean isCopied() {
        return copy != null;
    }

    /** Makes the copy, which takes effect once it is passed to {@link #replaceWith}. */
    Span snapshot() {
        return Scratch.copyOf(original);
    }

    void replaceWith(Span snapshot) {
        copy = snapshot;
    }

    /** Returns where to read {@code part} now. Memory outside the source is returned as it is. */
    public Span locate(Span part) {
        if (copy == null || part.base() != original.base()) {
            return part;
        }
        long offset = part.start() - original.start();
        return original.holds(offset, part.size()) ? copy.slice(offset, part.size()) : part;
    }
}
