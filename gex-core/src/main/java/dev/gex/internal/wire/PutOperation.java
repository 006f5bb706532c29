package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import org.jspecify.annotations.Nullable;

/**
 * An operation that may read a source of the user's, and that can go on from a copy of it. A get is one that has no
 * source. Used under the router's lock unless a method says otherwise.
 */
public abstract class PutOperation extends Operation {
    private final @Nullable CompletionCounter sourceCounter;
    private volatile boolean sourceFree;
    private boolean counted;
    private Span copy = Span.EMPTY;

    /** While a thread copies the unsent part, without the lock, nothing more is sent. */
    boolean copying;

    /** Makes an operation, which counts in {@code source} for as long as it needs the user's source. */
    protected PutOperation(
            Operations table,
            String name,
            int rank,
            boolean hasSource,
            CompletionCounter whole,
            @Nullable CompletionCounter source) {
        super(table, name, rank, whole);
        this.sourceCounter = source;
        this.sourceFree = !hasSource;
    }

    /** Sends what {@link FrameRouter#tryClaim} has room for, and says whether all has now gone. */
    protected abstract boolean sendParts();

    /** Returns how many bytes have not been sent, or 0 if the conduit is still reading others in place. */
    protected abstract long unsentIfCopyable();

    /** Fills {@code buffer} with the last bytes of the source. Needs no lock. */
    protected abstract void copyUnsent(Span buffer);

    /** Sends the rest from such a copy. */
    protected abstract void continueFrom(Span copy);

    /** Needs no lock. */
    public final boolean isSourceFree() {
        return sourceFree;
    }

    /** Notes that the user's source is no longer needed. */
    protected final void freeSource(@Nullable GexException failure) {
        if (!sourceFree) {
            sourceFree = true;
        }
        if (counted && sourceCounter != null) {
            counted = false;
            sourceCounter.arrive(failure);
        }
    }

    @Override
    protected final boolean sendRequests() {
        return !copying && sendParts();
    }

    @Override
    protected final void begun() {
        table.countCopy(copy.size());
        if (sourceCounter != null && !sourceFree) {
            sourceCounter.expect();
            counted = true;
        }
    }

    @Override
    protected final void ended(@Nullable GexException failure) {
        table.countCopy(-copy.size());
        // After a failure the conduit may still be reading the copy.
        if (failure == null) {
            table.buffers().give(copy);
        }
        copy = Span.EMPTY;
        freeSource(failure);
        if (failure != null) {
            failed();
        }
    }

    /** Runs once if the operation fails. */
    protected void failed() {}

    final long copyableBytes() {
        return sourceFree ? 0 : unsentIfCopyable();
    }

    final void adopt(Span buffer) {
        if (sourceFree) {
            // The operation has failed during the copy.
            table.buffers().give(buffer);
        } else {
            table.countCopy(buffer.size());
            useCopy(buffer);
        }
    }

    final void useCopy(Span buffer) {
        copy = buffer;
        continueFrom(buffer);
        freeSource(null);
    }
}
