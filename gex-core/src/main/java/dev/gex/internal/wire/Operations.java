package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.BufferPool;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The operations that await replies, by id. Every method needs the router's lock unless it says otherwise. */
public final class Operations {
    /** Copying so few bytes takes less time than a poll of the network. */
    private static final long ALWAYS_COPIED = 64 << 10;

    private static final long SLOW_COPY_NANOS_PER_BYTE = 1;

    private final ProgressEngine engine;
    private final ClientState state;
    private final FrameRouter router;
    private final Int2ObjectHashMap<Operation> pending = new Int2ObjectHashMap<>();

    /** Ids count up rather than being reused at once, so a late reply to a failed operation finds nothing. */
    private int nextId;

    public Operations(ProgressEngine engine, FrameRouter router) {
        this.engine = engine;
        this.state = engine.state();
        this.router = router;
        engine.onStall(() -> router.lockedGet(this::describe));
        engine.onPeerFailure(peer -> router.locked(
                () -> fail(operation -> operation.rank() == peer ? state.failureOf(operation.name(), peer) : null)));
    }

    /**
     * Counts an operation, sends what can go now and queues the rest. Says whether all has gone; if not, the caller
     * unlocks and calls {@link FrameRouter#throttle}. Throws if the client or the target cannot take part.
     */
    public boolean start(Operation operation) {
        state.check(operation.name(), operation.rank());
        while (pending.containsKey(nextId)) {
            nextId++;
        }
        boolean counted = false;
        try {
            pending.put(nextId, operation);
            operation.begin(nextId++);
            counted = true;
            return router.pending().post(operation);
        } catch (Error e) {
            // Nobody would send the rest, and a close would wait for it. The store needs no stack, unlike the call.
            operation.cutShort = true;
            if (counted) {
                operation.fail(new GexException(state.message(operation.name(), "it was cut short by " + e), e));
            }
            throw e;
        }
    }

    /** Returns the operation that a reply from {@code source} names, or null if it has already failed. */
    public <T extends Operation> @Nullable T find(Class<T> type, int id, int source) {
        Operation operation = pending.get(id);
        return operation != null && operation.rank() == source ? type.cast(operation) : null;
    }

    /** Says whether no reply is worth waiting for. */
    public boolean isEmpty() {
        for (Operation operation : pending.values()) {
            if (!operation.cutShort) {
                return false;
            }
        }
        return true;
    }

    /** Fails everything that is pending. */
    public void failAll(GexException cause) {
        fail(operation -> cause);
    }

    /**
     * Frees the source of a put whose caller may wait. A large one first gets about as long to leave as a slow copy would
     * take, so that a fast link needs no copy and a slow one still overlaps with the caller's work. The source may yet be
     * in use on return: see {@link #copySource}. Called <em>without</em> the lock.
     */
    public void sendOrCopySource(PutOperation put) {
        long unsent = router.lockedGet(put::copyableBytes);
        if (unsent > ALWAYS_COPIED) {
            engine.waits().awaitAtMost(put::isSourceFree, unsent * SLOW_COPY_NANOS_PER_BYTE, put.name());
        }
        copySource(put, false);
    }

    /**
     * Has a put go on from a copy of what it has not sent, so that its source is free. It does nothing while the conduit
     * is reading the source, or if the copy is over the budget and not {@code required}. Called <em>without</em> the
     * lock, which it does not hold while it copies.
     */
    public void copySource(PutOperation put, boolean required) {
        long nbytes = router.lockedGet(() -> {
            long unsent = put.copyableBytes();
            if (unsent == 0 || put.copying || !(required || router.pending().mayCopy(unsent))) {
                return 0L;
            }
            put.copying = true;
            return unsent;
        });
        if (nbytes > 0) {
            try {
                Span copy = buffers().take(nbytes);
                put.copyUnsent(copy);
                router.locked(() -> put.adopt(copy));
            } finally {
                router.locked(() -> put.copying = false);
            }
        }
    }

    /** Has a put that has not been started use a copy of its {@code nbytes}. Called <em>without</em> the lock. */
    public void copyBeforeStart(PutOperation put, long nbytes) {
        Span copy = buffers().take(nbytes);
        put.copyUnsent(copy);
        put.useCopy(copy);
    }

    /**
     * Sees to it that the puts of a call which is about to throw read their source no more. They go on from copies, but
     * a part that the conduit is reading in place has to be waited for. Called <em>without</em> the lock.
     */
    public void releaseSources(List<? extends PutOperation> puts) {
        for (PutOperation put : puts) {
            BooleanSupplier released = () -> {
                copySource(put, true);
                return put.isSourceFree() || state.isOver();
            };
            if (!released.getAsBoolean() && engine.mayWait()) {
                engine.waits().awaitUninterruptibly(released, put.name());
            }
        }
    }

    ClientState state() {
        return state;
    }

    BufferPool buffers() {
        return router.buffers();
    }

    void countCopy(long nbytes) {
        router.pending().countCopy(nbytes);
    }

    void remove(int id) {
        pending.remove(id);
    }

    private String describe() {
        Map<Integer, Integer> byRank = new TreeMap<>();
        pending.values().forEach(operation -> byRank.merge(operation.rank(), 1, Integer::sum));
        return byRank.isEmpty()
                ? ""
                : "%d operations await answers from ranks %s".formatted(pending.size(), byRank.keySet());
    }

    private void fail(Function<Operation, @Nullable GexException> causes) {
        for (Operation operation : List.copyOf(pending.values())) {
            GexException cause = causes.apply(operation);
            if (cause != null) {
                operation.fail(cause);
            }
        }
    }
}
