package dev.gex.internal.call;

import dev.gex.internal.setup.SetupMessage;
import java.util.List;

/** One member's table of functions, and what it knows of the other members' tables. */
public final class CallTable {
    /** Clocks are taken to drift apart by less than one part in this many, which is the most that NTP slews two. */
    private static final int DRIFT = 1000;

    final int member;
    private final long id;
    private final long window;
    private long[] ids = {};
    private long[] windows = {};

    /** The most that this rank's clock was ahead of each member's, and when. Guarded by the dispatch lock. */
    private long[] offsets = {};

    private long[] measuredAt = {};

    CallTable(long id, int member, long window) {
        this.id = id;
        this.member = member;
        this.window = window;
    }

    /** Writes what the other members need for {@link #connect}. */
    public void describe(SetupMessage message) {
        message.add(id).add(window).add(System.nanoTime());
    }

    /** Reads every member's description. */
    public void connect(List<SetupMessage.Reader> members) {
        long now = System.nanoTime();
        ids = new long[members.size()];
        windows = new long[ids.length];
        offsets = new long[ids.length];
        measuredAt = new long[ids.length];
        for (int i = 0; i < ids.length; i++) {
            ids[i] = members.get(i).number();
            windows[i] = members.get(i).number();
            offsets[i] = now - members.get(i).number();
            measuredAt[i] = now;
        }
    }

    /** Returns the key that identifies one of this table's functions among all those of its client. */
    long keyOf(Signature signature) {
        return combine(signature.nameHash, id);
    }

    /** Does {@link #keyOf} for another member's table. */
    long keyAt(int target, Signature signature) {
        return combine(signature.nameHash, ids[target]);
    }

    long windowAt(int target) {
        return windows[target];
    }

    /**
     * Converts a deadline from a caller's clock to this one's, erring only on the late side. A message arrives after it
     * is sent, so each one bounds the difference between the clocks.
     */
    long localDeadline(int caller, long startedAt, long deadline) {
        long now = System.nanoTime();
        offsets[caller] = Math.min(now - startedAt, offsets[caller] + (now - measuredAt[caller]) / DRIFT + 1);
        measuredAt[caller] = now;
        return deadline + offsets[caller] + (deadline - startedAt) / DRIFT;
    }

    /** Returns the id of the flow of calls with one key between this rank and another. */
    static long flowOf(long key, int rank) {
        return key + rank * 0xc2b2ae3d27d4eb4fL;
    }

    private static long combine(long hash, long table) {
        return hash + table * 0x9e3779b97f4a7c15L;
    }
}
