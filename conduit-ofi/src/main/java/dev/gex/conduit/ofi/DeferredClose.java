package dev.gex.conduit.ofi;

import dev.gex.GexException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Closes the endpoints that one job has in this process all together, when the last of their ranks has closed.
 *
 * <p>Endpoints of the shm provider reach each other within a process through the owner's own mapping. Closing one
 * unmaps it, and a slower rank that then sent so much as a header would crash the JVM.
 */
final class DeferredClose {
    /** By the job's key. It is per process because the mappings are. */
    private static final Map<Long, DeferredClose> JOBS = new HashMap<>();

    private final List<Runnable> postponed = new ArrayList<>();
    private int ranks;

    private DeferredClose() {}

    /** Adds a rank, or throws if it must be the job's only one in this process and is not. */
    static synchronized void join(long job, boolean alone) {
        if (alone && JOBS.containsKey(job)) {
            throw new GexException("the shm provider of libfabric 2 crashes between ranks that share a process; start"
                    + " the ranks with gexrun, or name another provider in GEX_OFI_PROVIDER");
        }
        JOBS.computeIfAbsent(job, unused -> new DeferredClose()).ranks++;
    }

    /** Runs {@code close}, now or when the last member leaves. */
    static synchronized void leave(long job, Runnable close) {
        DeferredClose closing = JOBS.getOrDefault(job, new DeferredClose());
        closing.postponed.add(close);
        if (closing.postponed.size() >= closing.ranks) {
            JOBS.remove(job);
            closing.postponed.forEach(Runnable::run);
        }
    }
}
