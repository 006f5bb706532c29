package dev.gex.internal.call;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The messages that are arriving in fragments. Used under the dispatch lock. */
public final class CallReassembly {
    /** Larger data is native memory, so that it leaves the heap to the values that it decodes to. */
    private static final long MOST_ON_HEAP =
            Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 16);

    private final Map<Key, Partial> partials = new HashMap<>();

    private record Key(int source, long id, boolean call) {}

    /** A message whose {@code data} is null if there was no memory for it. */
    static final class Partial {
        final long total;
        final @Nullable Span data;
        long received;

        Partial(long total) {
            this.total = total;
            this.data = tryAllocate(total);
        }
    }

    CallReassembly() {}

    /** Returns memory for an encoded value. Users' codecs see it, so only the collector may free it. */
    public static Span allocate(long nbytes) {
        return nbytes <= MOST_ON_HEAP ? Spans.ofArray(new byte[(int) nbytes], (int) nbytes, 1) : Spans.allocate(nbytes);
    }

    /** Takes one fragment, and returns its message if that is now whole. */
    @Nullable
    Partial add(int source, CallMessage.Header header, long frame, int length) {
        Key key = new Key(source, header.id(), header.kind().isCall());
        Partial partial = partials.computeIfAbsent(key, unused -> new Partial(Raw.getLong(frame + CallMessage.TOTAL)));
        int part = length - CallMessage.FRAGMENT_DATA;
        if (partial.data != null) {
            Span.wrap(frame + CallMessage.FRAGMENT_DATA, part, null)
                    .copyTo(0, partial.data, Raw.getLong(frame + CallMessage.OFFSET), part);
        }
        partial.received += part;
        return partial.received == partial.total ? partials.remove(key) : null;
    }

    void forget(int source) {
        partials.keySet().removeIf(key -> key.source() == source);
    }

    private static @Nullable Span tryAllocate(long nbytes) {
        try {
            return allocate(nbytes);
        } catch (GexException | OutOfMemoryError noMemory) {
            return null;
        }
    }
}
