package dev.gex.internal.call;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The calls that await their results, by id and by deadline. Used under the router's lock. */
final class PendingCalls {
    private final Long2ObjectHashMap<PendingCall> byId = new Long2ObjectHashMap<>();
    private final TreeSet<PendingCall> byDeadline = new TreeSet<>((one, other) -> one.deadline == other.deadline
            ? Long.compare(one.id, other.id)
            : Long.signum(one.deadline - other.deadline));

    private volatile boolean anyTimed;
    private volatile long firstDeadline;

    void add(PendingCall call) {
        byId.put(call.id, call);
        if (call.timed) {
            byDeadline.add(call);
            deadlinesChanged();
        }
    }

    @Nullable
    PendingCall remove(long id) {
        PendingCall call = byId.remove(id);
        if (call != null && call.timed) {
            byDeadline.remove(call);
            deadlinesChanged();
        }
        return call;
    }

    List<PendingCall> removeIf(Predicate<PendingCall> condition) {
        List<PendingCall> found = new ArrayList<>();
        byId.values().forEach(call -> {
            if (condition.test(call)) {
                found.add(call);
            }
        });
        found.forEach(call -> remove(call.id));
        return found;
    }

    @Nullable
    PendingCall removeOverdue() {
        return isAnyOverdue() ? remove(byDeadline.first().id) : null;
    }

    /** Needs no lock. */
    boolean isAnyTimed() {
        return anyTimed;
    }

    /** Needs no lock. */
    boolean isAnyOverdue() {
        return anyTimed && System.nanoTime() - firstDeadline >= 0;
    }

    private void deadlinesChanged() {
        if (!byDeadline.isEmpty()) {
            firstDeadline = byDeadline.first().deadline;
        }
        anyTimed = !byDeadline.isEmpty();
    }
}
