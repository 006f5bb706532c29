package dev.gex.internal.call;

import dev.gex.internal.wire.DepthLedger;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One rank's calls of one function, at their target. The router's lock guards it, unless a field says otherwise. */
final class Inflow {
    final int source;
    final long key;

    /** The calls that wait for a limit: the urgent ones first, then the deepest, then the oldest. */
    final TreeSet<IncomingCall> held = new TreeSet<>(Comparator.comparing((IncomingCall call) -> !call.urgent)
            .thenComparingLong(call -> -call.depth())
            .thenComparingLong(call -> call.serial));

    /** The calls that await a result, and do not run inline. */
    final Int2ObjectHashMap<IncomingCall> byId = new Int2ObjectHashMap<>();

    /** The credit that is due. For an inline function the dispatch lock guards it instead. */
    final DepthLedger owed = new DepthLedger();

    final DepthLedger unfinished = new DepthLedger();

    /** Null until a function has the key. Written under the dispatch lock. */
    @Nullable
    Callee callee;

    /** The cost in bytes of the answers that have not left yet. */
    long results;

    /** Whether it is among the flows that take turns in {@link Admission}. */
    boolean listed;

    // Frames arrive in any order, so a notice may come before its call or long after. The calls' sequence
    // numbers tell which. These are guarded by the dispatch lock.
    private int firstMissing;
    private final Set<Integer> early = new HashSet<>();
    private final Map<Integer, Notice> notices = new HashMap<>();

    enum Notice {
        CANCELLED,
        URGENT
    }

    Inflow(int source, long key) {
        this.source = source;
        this.key = key;
    }

    /** Notes a call's arrival, and returns what its caller has said of it meanwhile, or null. */
    @Nullable
    Notice arrive(int sequence) {
        if (sequence != firstMissing) {
            early.add(sequence);
        } else {
            do {
                firstMissing++;
            } while (!early.isEmpty() && early.remove(firstMissing));
        }
        return notices.isEmpty() ? null : notices.remove(sequence);
    }

    /** Keeps a notice for a call if that has yet to arrive. */
    void noteAhead(int sequence, Notice notice) {
        if (sequence - firstMissing >= 0 && !early.contains(sequence)) {
            notices.merge(sequence, notice, (one, other) -> Notice.CANCELLED);
        }
    }
}
