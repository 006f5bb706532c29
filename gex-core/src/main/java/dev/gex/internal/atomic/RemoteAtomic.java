package dev.gex.internal.atomic;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.NativeAtomics;
import org.jspecify.annotations.Nullable;

/** One atomic in flight. Used under the router's lock. */
final class RemoteAtomic extends Operation implements NativeAtomics.Observer {
    private final AtomicProtocol atomics;
    private final Request request;
    private boolean failed;

    /**
     * A checked operation, with its operands as bits.
     *
     * @param offload the conduit's atomics, if the domain uses them
     * @param result where the fetched word goes, if anywhere
     */
    record Request(
            @Nullable NativeAtomics offload,
            SegmentView view,
            int endpoint,
            long address,
            DataType type,
            AtomicOp op,
            long operand1,
            long operand2,
            @Nullable Span result,
            long offset) {}

    RemoteAtomic(
            AtomicProtocol atomics, Operations table, String operation, Request request, CompletionCounter counter) {
        super(table, operation, request.view().rank(), counter);
        this.atomics = atomics;
        this.request = request;
    }

    /** Writes a fetched word to a checked place. */
    static void deliver(@Nullable Span result, long offset, DataType type, long bits) {
        if (result == null) {
            return;
        }
        if (type.size() == Long.BYTES) {
            result.putLong(offset, bits);
        } else {
            result.putInt(offset, (int) bits);
        }
    }

    Request request() {
        return request;
    }

    @Override
    protected boolean sendRequests() {
        if (request.view().isRevoked()) {
            fail("rank %d has destroyed the segment".formatted(rank()));
            return true;
        }
        NativeAtomics offload = request.offload();
        return offload == null
                ? atomics.send(id(), request)
                : offload.start(
                        request.view(),
                        request.address(),
                        request.type(),
                        request.op(),
                        request.operand1(),
                        request.operand2(),
                        this);
    }

    @Override
    public void completed(long fetched) {
        Span result = request.result();
        if (failed) {
            // The user has been told of the end, and may be using the result's memory for something else.
            return;
        }
        if (result != null && !result.holds(request.offset(), request.type().size())) {
            fail("the result's "
                    + result.describeMiss(request.offset(), request.type().size()));
            return;
        }
        deliver(result, request.offset(), request.type(), fetched);
        succeed();
    }

    @Override
    public void failed(String reason) {
        fail(reason);
    }

    @Override
    protected void ended(@Nullable GexException failure) {
        failed = failure != null;
    }
}
