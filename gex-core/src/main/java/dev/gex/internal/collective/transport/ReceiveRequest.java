package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.Reassembler;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One message from another rank, assembled from frames that arrive in any order. */
public final class ReceiveRequest implements Awaited {
    private final int from;
    private final @Nullable Consumer<Span> sink;
    private @Nullable Span bytes;
    private Reassembler.@Nullable Assembly assembly;
    private boolean arrived;

    /** Whether a receive has been posted, and not only a frame has come. */
    boolean expected;

    /** Makes a receive into {@code target}, or for {@code sink}, or with neither into new memory. */
    ReceiveRequest(int from, @Nullable Span target, @Nullable Consumer<Span> sink) {
        this.sink = sink;
        this.from = from;
        this.bytes = target;
    }

    @Override
    public int from() {
        return from;
    }

    @Override
    public boolean hasArrived() {
        return arrived;
    }

    /** Returns what has arrived. */
    public Span bytes() {
        return Objects.requireNonNull(bytes);
    }

    /** Takes {@code length} bytes at a native address, which belong at {@code offset} of {@code total}. */
    void fill(long total, long offset, long address, int length) {
        if (sink != null) {
            sink.accept(Span.wrap(address, length, null));
            arrived = true;
            return;
        }
        if (assembly == null) {
            bytes = bytes != null ? bytes : Scratch.of(total);
            if (total != bytes.size()) {
                throw new IllegalStateException(
                        "%d bytes do not fit a collective's block of %d".formatted(total, bytes.size()));
            }
            assembly = new Reassembler.Assembly(total, bytes);
        }
        assembly.add(offset, address, length);
        arrived = assembly.isWhole();
    }
}
