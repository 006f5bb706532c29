package dev.gex.legacy;

import static dev.gex.legacy.Gasnet.GASNET_BARRIERFLAG_ANONYMOUS;
import static dev.gex.legacy.Gasnet.GASNET_BARRIERFLAG_MISMATCH;
import static dev.gex.legacy.Gasnet.GASNET_BARRIERFLAG_UNNAMED;
import static dev.gex.legacy.Gasnet.GASNET_ERR_BARRIER_MISMATCH;
import static dev.gex.legacy.Gasnet.GASNET_ERR_NOT_READY;
import static dev.gex.legacy.Gasnet.GASNET_OK;

import dev.gex.legacy.internal.Consensus;
import dev.gex.legacy.internal.Node;

/**
 * The split-phase barrier, as one all-reduce that ORs a word from each node. A named barrier gives its id in the high
 * half and the id's complement in the low, an anonymous one gives nothing, and a forced mismatch gives every bit. Two
 * ids differ in some bit, so there is a mismatch exactly when a bit comes back set in both halves.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class BarrierCalls extends SyncCalls {
    private static final long ANONYMOUS = 0;
    private static final long MISMATCH = -1;

    // The client lets one thread at a time into the barrier calls, and that orders this too.
    private static long outcome = ANONYMOUS;

    BarrierCalls() {}

    /**
     * Enters the barrier without waiting. It completes no pending transfer. Until it has been waited for, starting a
     * collective on the world team throws, as this does while one is pending.
     *
     * @param flags 0 for a barrier named {@code id}, or {@code GASNET_BARRIERFLAG_*}
     */
    public static void gasnet_barrier_notify(int id, int flags) {
        idle("gasnet_barrier_notify", flags).beginUnion(wordOf(id, flags));
    }

    /**
     * Waits until every node has notified. Returns {@code GASNET_ERR_BARRIER_MISMATCH} if two nodes gave different
     * names, if any forced a mismatch, or if this wait is named and some node notified with another name.
     * The flags need not be those of this node's notify.
     */
    public static int gasnet_barrier_wait(int id, int flags) {
        return leave(notified("gasnet_barrier_wait", flags).consensus(), id, flags);
    }

    /** Polls, and does {@code gasnet_barrier_wait} or, if that would wait, returns {@code GASNET_ERR_NOT_READY}. */
    public static int gasnet_barrier_try(int id, int flags) {
        Node node = notified("gasnet_barrier_try", flags);
        node.client().poll();
        return node.consensus().isUnionReady() ? leave(node.consensus(), id, flags) : GASNET_ERR_NOT_READY;
    }

    /** Notifies and waits. */
    public static int gasnet_barrier(int id, int flags) {
        outcome = idle("gasnet_barrier", flags).union(wordOf(id, flags));
        return isMismatch(outcome) ? GASNET_ERR_BARRIER_MISMATCH : GASNET_OK;
    }

    /**
     * Returns 0, and stores the name in {@code id[0]}, if any node named the last barrier and it matched. Otherwise
     * returns 1.
     */
    public static int gasnet_barrier_result(int[] id) {
        Node node = Node.initialised("gasnet_barrier_result");
        if (node.consensus().isUnionOpen()) {
            throw new IllegalStateException(node.message("gasnet_barrier_result", "the barrier is not over"));
        }
        if (outcome == ANONYMOUS || isMismatch(outcome)) {
            return 1;
        }
        id[0] = (int) (outcome >>> Integer.SIZE);
        return 0;
    }

    private static Consensus idle(String call, int flags) {
        Node node = checked(call, flags);
        if (node.consensus().isUnionOpen()) {
            throw new IllegalStateException(node.message(call, "the last notify has not been waited for"));
        }
        return node.consensus();
    }

    private static long wordOf(int id, int flags) {
        if ((flags & GASNET_BARRIERFLAG_MISMATCH) != 0) {
            return MISMATCH;
        }
        return flags != 0 ? ANONYMOUS : ((long) id << Integer.SIZE) | Integer.toUnsignedLong(~id);
    }

    private static int leave(Consensus consensus, int id, int flags) {
        outcome = consensus.awaitUnion();
        // The wait's name is held against the outcome on this node alone, and is no part of the barrier's result.
        long mine = wordOf(id, flags & ~GASNET_BARRIERFLAG_MISMATCH);
        return isMismatch(outcome | mine) ? GASNET_ERR_BARRIER_MISMATCH : GASNET_OK;
    }

    private static boolean isMismatch(long union) {
        return (union & (union >>> Integer.SIZE)) != 0;
    }

    private static Node notified(String call, int flags) {
        Node node = checked(call, flags);
        if (!node.consensus().isUnionOpen()) {
            throw new IllegalStateException(node.message(call, "there has been no gasnet_barrier_notify for it"));
        }
        return node;
    }

    private static Node checked(String call, int flags) {
        Node node = Node.communicating(call);
        int naming = flags & ~GASNET_BARRIERFLAG_MISMATCH;
        if (naming != 0 && naming != GASNET_BARRIERFLAG_ANONYMOUS && naming != GASNET_BARRIERFLAG_UNNAMED) {
            throw new IllegalArgumentException(
                    node.message(call, "flags " + flags + " are not made of GASNET_BARRIERFLAG_* values"));
        }
        return node;
    }
}
