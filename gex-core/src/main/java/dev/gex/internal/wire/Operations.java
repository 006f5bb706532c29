package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The operations that await replies, by id. Every method needs the engine's lock. */
public final class Operations {
    private final Health health;
    private final PendingQueue pendingSends;
    private final Int2ObjectHashMap<Operation> pending = new Int2ObjectHashMap<>();

    /** Ids count up rather than being reused at once, so a late reply to a failed operation finds nothing. */
    private int nextId;

    public Operations(ProgressEngine engine, PendingQueue pendingSends) {
        this.health = engine.health();
        this.pendingSends = pendingSends;
        engine.onStall(this::describe);
        engine.onPeerFailure(
                peer -> fail(operation -> operation.rank() == peer ? health.failureOf(operation.name(), peer) : null));
    }

    /**
     * Counts an operation, sends what can go now and queues the rest. Says whether all has gone; if not, the caller
     * unlocks and calls {@link PendingQueue#throttle}. Throws if the client or the target cannot take part.
     */
    public boolean start(Operation operation) {
        health.check(operation.name(), operation.rank());
        while (pending.containsKey(nextId)) {
            nextId++;
        }
        pending.put(nextId, operation);
        operation.begin(nextId++);
        return pendingSends.post(operation);
    }

    /** Returns the operation that a reply from {@code source} names, or null if it has already failed. */
    public <T extends Operation> @Nullable T find(Class<T> type, int id, int source) {
        Operation operation = pending.get(id);
        return operation != null && operation.rank() == source ? type.cast(operation) : null;
    }

    public boolean isEmpty() {
        return pending.isEmpty();
    }

    /** Fails everything that is pending. */
    public void failAll(GexException cause) {
        fail(operation -> cause);
    }

    Health health() {
        return health;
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
