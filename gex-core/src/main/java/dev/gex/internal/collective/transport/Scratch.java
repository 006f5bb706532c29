package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;

/** Working memory, which the collector takes back. */
public final class Scratch {
    private static final int MOST_ON_HEAP = 256 << 10;

    private Scratch() {}

    /** Returns zeros. */
    public static Span of(long nbytes) {
        return nbytes <= MOST_ON_HEAP ? Spans.ofArray(new byte[(int) nbytes], (int) nbytes, 1) : Spans.allocate(nbytes);
    }

    public static Span copyOf(Span bytes) {
        Span copy = of(bytes.size());
        copy(bytes, copy);
        return copy;
    }

    /** Copies all of {@code from} to the start of {@code to}. */
    public static void copy(Span from, Span to) {
        if (from.size() > 0 && !coincide(from, to)) {
            from.copyTo(0, to, 0, from.size());
        }
    }

    /** Returns {@code source}, or a copy of it if writing to {@code destination} would change it. */
    public static Span apart(Span source, Span destination) {
        boolean overlap = source.base() == destination.base()
                && source.start() < destination.start() + destination.size()
                && destination.start() < source.start() + source.size();
        return overlap ? copyOf(source) : source;
    }

    /** Says whether two spans begin at the same byte. */
    public static boolean coincide(Span one, Span other) {
        return one.base() == other.base() && one.start() == other.start();
    }
}
