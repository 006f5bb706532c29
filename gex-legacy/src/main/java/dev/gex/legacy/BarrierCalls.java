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
 * The split-phase barrier, implemented as an all-reduce that ORs one word from each node. A named barrier contributes
 * its id in the high half and the id's complement in the low half, an anonymous one contributes 0, and a forced
 * mismatch sets every bit. Two different ids differ in some bit, so there is a mismatch exactly when the result has the
 * same bit set in both halves.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class BarrierCalls extends SyncCalls {
    private static final long ANONYMOUS = 0;
    private static final long MISMATCH = -1;

    // The result of the last barrier. It needs no lock, because a client may have only one thread in the barrier calls
    // at a time.
    private static long outcome = ANONYMOUS;

    BarrierCalls() {}

    /**
     * Enters the barrier without waiting. It does not complete pending transfers. Until the barrier has been waited
     * for, starting a collective on the world team throws. This call likewise throws while such a collective is
     * pending.
     *
     * @param flags 0 for a barrier named {@code id}, or {@code GASNET_BARRIERFLAG_*}
     */
    public static void gasnet_barrier_notify(int id, int flags) {
        checkNoneOpen("gasnet_barrier_notify", flags).beginUnion(wordOf(id, flags));
    }

    /**
     * Waits until every node has notified. Returns {@code GASNET_ERR_BARRIER_MISMATCH} if two nodes gave different
     * names, if any forced a mismatch, or if this wait is named and some node notified with another name.
     * The flags need not be those of this node's notify.
     */
    public static int gasnet_barrier_wait(int id, int flags) {
        return finish(checkNotified("gasnet_barrier_wait", flags).consensus(), id, flags);
    }

    /**
     * Polls, and returns {@code GASNET_ERR_NOT_READY} if the barrier is not complete. Otherwise acts as
     * {@code gasnet_barrier_wait}.
     */
    public static int gasnet_barrier_try(int id, int flags) {
        Node node = checkNotified("gasnet_barrier_try", flags);
        node.client().poll();
        return node.consensus().isUnionReady() ? finish(node.consensus(), id, flags) : GASNET_ERR_NOT_READY;
    }

    /** Notifies and waits. */
    public static int gasnet_barrier(int id, int flags) {
        outcome = checkNoneOpen("gasnet_barrier", flags).union(wordOf(id, flags));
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

    private static Consensus checkNoneOpen(String call, int flags) {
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

    private static int finish(Consensus consensus, int id, int flags) {
        outcome = consensus.awaitUnion();
        // The name given to the wait is compared with the result on this node only, and does not change that result.
        long mine = wordOf(id, flags & ~GASNET_BARRIERFLAG_MISMATCH);
        return isMismatch(outcome | mine) ? GASNET_ERR_BARRIER_MISMATCH : GASNET_OK;
    }

    private static boolean isMismatch(long union) {
        return (union & (union >>> Integer.SIZE)) != 0;
    }

    private static Node checkNotified(String call, int flags) {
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
