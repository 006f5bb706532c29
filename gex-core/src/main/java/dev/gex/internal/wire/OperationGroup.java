package dev.gex.internal.wire;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The operations that one call of the user's starts to one rank, and what that call then owes its caller. Starting them
 * neither polls nor waits, so an interrupt cannot leave a call partly started. Only the calling thread uses it, with no
 * lock held.
 */
public final class OperationGroup {
    /** Copying so few bytes takes less time than a poll of the network. */
    private static final long ALWAYS_COPIED = 64 << 10;

    private static final long SLOW_COPY_NANOS_PER_BYTE = 1;

    private final Operations table;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final String name;
    private CompletionCounter whole;
    private final @Nullable CompletionCounter source;

    /** The operations that may still read the user's source. */
    private final List<Operation> readers = new ArrayList<>();

    /** The rank for which an operation had to be queued, or -1. */
    private int queuedFor = -1;

    /**
     * Begins the call that errors know as {@code name}.
     *
     * @param whole counts its operations until they are complete
     * @param source counts them until their source is free
     */
    public OperationGroup(Operations table, String name, CompletionCounter whole, @Nullable CompletionCounter source) {
        this.table = table;
        this.engine = table.engine();
        this.router = table.router();
        this.name = name;
        this.whole = whole;
        this.source = source;
    }

    public String name() {
        return name;
    }

    /** Has another counter count the operations that are started from now on, and returns the one that has so far. */
    public CompletionCounter countIn(CompletionCounter counter) {
        CompletionCounter former = whole;
        whole = counter;
        return former;
    }

    /** Starts an operation, or throws if the client or the target cannot take part. */
    public void start(Operation operation) {
        router.lock();
        try {
            engine.state().check(name, operation.rank());
            if (!table.start(operation, whole, source)) {
                queuedFor = operation.rank();
            }
        } finally {
            router.unlock();
        }
        if (!operation.isSourceFree()) {
            readers.add(operation);
        }
    }

    /**
     * Starts an operation on a copy of its source, because the conduit could hold on to that and the call may not wait.
     */
    public void startOnCopy(Operation operation) {
        Span copy = router.buffers().take(operation.nbytes());
        operation.copyUnsent(copy);
        router.locked(() -> {
            engine.state().check(name, operation.rank());
            operation.adopt(copy);
            start(operation);
        });
    }

    /**
     * Ends a call that does not block: it {@linkplain FrameRouter#throttle throttles} a caller that {@code mayWait}.
     *
     * @param freeNow whether the source must be free on return
     */
    public void finish(boolean mayWait, boolean freeNow) {
        for (int i = 0; freeNow && i < readers.size(); i++) {
            Operation reader = readers.get(i);
            // A large source first gets about as long to leave as a slow copy would take, so that a fast link needs
            // no copy and a slow one still overlaps with the caller's work.
            long unsent = mayWait ? router.lockedGet(reader::copyableBytes) : 0;
            if (unsent > ALWAYS_COPIED) {
                engine.waits().await(Wait.CLEAN_UP, reader::isSourceFree, unsent * SLOW_COPY_NANOS_PER_BYTE, name);
            }
            copySource(reader, !mayWait);
        }
        if (mayWait && queuedFor >= 0) {
            router.throttle(name, queuedFor);
        }
        for (int i = 0; freeNow && i < readers.size(); i++) {
            engine.waits().await(Wait.PROGRESS, readers.get(i)::isSourceFree, name);
        }
    }

    /**
     * Sees to it that a call which is about to throw reads its source no more. The operations go on from copies, but a
     * part that the conduit is reading in place has to be waited for.
     */
    public void releaseSource() {
        for (Operation reader : readers) {
            BooleanSupplier released = () -> {
                copySource(reader, true);
                return reader.isSourceFree() || engine.state().isOver();
            };
            if (!released.getAsBoolean() && engine.mayWait()) {
                engine.waits().await(Wait.CLEAN_UP, released, name);
            }
        }
    }

    /**
     * Has an operation go on from a copy of what it has not sent. It does nothing while the conduit is reading the source,
     * or if the copy is over the budget and not {@code required}. It holds no lock while it copies.
     */
    private void copySource(Operation reader, boolean required) {
        long nbytes = router.lockedGet(() -> {
            long unsent = reader.copyableBytes();
            reader.copying =
                    unsent > 0 && (required || router.pending().budget().mayCopy(unsent));
            return reader.copying ? unsent : 0;
        });
        if (nbytes > 0) {
            try {
                Span copy = router.buffers().take(nbytes);
                reader.copyUnsent(copy);
                router.locked(() -> reader.adopt(copy));
            } finally {
                router.locked(() -> reader.copying = false);
            }
        }
    }
}
