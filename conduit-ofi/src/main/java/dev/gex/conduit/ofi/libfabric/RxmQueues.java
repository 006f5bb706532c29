package dev.gex.conduit.ofi.libfabric;

import dev.gex.GexException;
import java.util.function.Supplier;

/**
 * The sizes of rxm's queues for a job.
 *
 * <p>rxm has one connection for each peer, and one completion queue with an entry for every send and receive that they
 * can all have posted. Left alone it plans for 1,024 peers: too many for some adapters, which refuse the queue, and too
 * few for a large job, which overruns it. Each posted receive also locks 16 KiB.
 *
 * @param connections how many to plan for
 * @param sends how many one connection can have posted
 * @param receives how many one connection has posted, or all together if they are {@code shared}
 */
record RxmQueues(int connections, int sends, int receives, boolean shared) {
    /** Up to here rxm's usual depth fits any adapter, so a process whose first job is small can run other small ones. */
    private static final int SMALL_JOB = 64;

    private static final int DEFAULT_DEPTH = 128;
    private static final int SHARED_RECEIVES = 4096;

    /** Flow control keeps one receive for itself, and returns credit for half of them at a time. */
    private static final int MIN_RECEIVES = 4;

    /** Queues grow shallower to stay within this, which takes 32 MiB on an adapter with entries of 64 bytes. */
    private static final int COMPLETION_BUDGET = (1 << 19) - 1;

    /** rxm registers its buffers 1,024 at a time. */
    private static final int CHUNK_BUFFERS = 1024;

    private static final long CHUNK_BYTES = 17 << 20;

    /** The conduit's own buffers at start-up. */
    private static final long OWN_BYTES = 8 << 20;

    static RxmQueues forJob(int ranks, Supplier<VerbsLimits> adapter) {
        if (ranks <= SMALL_JOB) {
            // A rank's connection to itself has both of its ends here.
            return new RxmQueues(SMALL_JOB + 1, DEFAULT_DEPTH, DEFAULT_DEPTH, false);
        }
        int connections = ranks + 1;
        VerbsLimits limits = adapter.get();
        int entries = Math.min(COMPLETION_BUDGET, limits.completions());
        if (limits.sharedReceives() >= SHARED_RECEIVES) {
            int sends = depth((entries - SHARED_RECEIVES) / connections, 1);
            return new RxmQueues(connections, sends, SHARED_RECEIVES, true);
        }
        if (limits.isNone()) {
            // Over TCP the receives are shared unasked.
            return new RxmQueues(connections, depth(entries / connections, 1), DEFAULT_DEPTH, false);
        }
        int each = depth(entries / connections / 2, MIN_RECEIVES);
        return new RxmQueues(connections, each, each, false);
    }

    /** Returns the length of the completion queue that rxm makes on verbs. */
    long completions() {
        return (long) sends * connections + posted(connections);
    }

    /** Throws if a job would fail on verbs only later, when rxm makes its connections and their buffers. */
    void requireRoomFor(int ranks, long lockableBytes) {
        if (ranks >= connections && !ProviderVariables.isUniverseSizeSetByUser()) {
            throw new GexException(
                    ("libfabric has sized its queues for this process's first job, and they hold %d ranks"
                                    + " and not %d; set FI_UNIVERSE_SIZE to more than the largest job's ranks")
                            .formatted(connections - 1, ranks));
        }
        long receiveChunks = 1 + posted(ranks + 1) / CHUNK_BUFFERS;
        long needed = (receiveChunks + 1) * CHUNK_BYTES + OWN_BYTES;
        if (lockableBytes < needed) {
            throw new GexException(("verbs must lock %d KiB for the buffers of %d ranks, and segments besides, but"
                            + " ulimit -l is %d; set it to unlimited (memlock in limits.conf, or LimitMEMLOCK for the"
                            + " scheduler's daemon)")
                    .formatted(needed >> 10, ranks, lockableBytes >> 10));
        }
    }

    private long posted(int open) {
        return shared ? receives : (long) receives * open;
    }

    private static int depth(int room, int least) {
        return Math.max(least, Math.min(DEFAULT_DEPTH, Integer.highestOneBit(Math.max(0, room))));
    }
}
