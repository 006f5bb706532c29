package dev.gex.internal.atomic;

import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One of the conduit's own atomics in flight. Used under the router's lock. */
final class NativeAtomic extends Operation implements NativeAtomics.Observer {
    private final SegmentView view;
    private final Predicate<NativeAtomics.Observer> starter;
    private final LongFunction<@Nullable String> delivery;

    /** Makes an atomic that {@code starter} hands to the conduit. {@code delivery} stores the word that it fetches, or returns why it cannot. */
    NativeAtomic(
            Operations table,
            String operation,
            SegmentView view,
            Predicate<NativeAtomics.Observer> starter,
            LongFunction<@Nullable String> delivery) {
        super(table, operation, view.rank(), Lane.ONE_SIDED, null, 0, 0);
        this.view = view;
        this.starter = starter;
        this.delivery = delivery;
        expect(1);
    }

    @Override
    protected long sendPart(long position) {
        if (view.isRevoked()) {
            fail("rank %d has destroyed the segment".formatted(rank()));
            return NO_ROOM;
        }
        return starter.test(this) ? 0 : NO_ROOM;
    }

    /** It sends no frame. */
    @Override
    protected int headLength() {
        return 0;
    }

    @Override
    protected void writeHead(long frame, long position, int length) {}

    @Override
    public void completed(long fetched) {
        // Once the user has been told of the end, the result's memory may be in use for something else.
        String problem = isOver() ? null : delivery.apply(fetched);
        if (problem != null) {
            fail(problem);
        } else {
            answered(1);
        }
    }

    @Override
    public void failed(String reason) {
        fail(reason);
    }
}
