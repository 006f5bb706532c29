package dev.gex.conduit.ofi.libfabric;

import dev.gex.libc.Libc;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.IntSupplier;

/** The environment variables that libfabric reads, once in a process. One that the user has set is left alone. */
final class ProviderVariables {
    private static final String MONITOR = "FI_MR_CACHE_MONITOR";
    private static final String SHARED_RECEIVES = "FI_OFI_RXM_USE_SRX";

    /** What the user has set. Java copies the environment when it is first asked, which must be before any change. */
    private static final List<String> SET_BY_USER = List.copyOf(System.getenv().keySet());

    private ProviderVariables() {}

    /** Sets those that do not depend on the job, before the library is loaded. */
    static void setForLoading() {
        // Other threads may take a SIGSEGV before the handlers are put back, so PSM is also asked to leave them alone.
        setUnlessSet("IPATH_NO_BACKTRACE", 1);
        setUnlessSet("HFI_NO_BACKTRACE", 1);
        // By default cxi aborts when too many messages arrive at a rank that is slow to post buffers.
        setUnlessSet("FI_CXI_RX_MATCH_MODE", "hybrid");
        // Gex has shared memory of its own, and efa would bring in the shm provider with all of its faults.
        setUnlessSet("FI_EFA_ENABLE_SHM_TRANSFER", 0);
        // By default rxm looks at its connections every 10 ms, and the first message to a peer waits several turns.
        setUnlessSet("FI_OFI_RXM_CM_PROGRESS_INTERVAL", 1000);
        // Over TCP, rxm would send each packet above 16 KiB by a rendezvous of four messages. verbs ignores this.
        setUnlessSet("FI_OFI_RXM_EAGER_LIMIT", ProviderTraits.LONG_PACKET);
    }

    /** Sets those that depend on the job, before the library's first query. */
    static void setForJob(RxmQueues queues, Duration peerTimeout) {
        setUnlessSet("FI_UNIVERSE_SIZE", queues.connections());
        setUnlessSet("FI_OFI_RXM_MSG_TX_SIZE", queues.sends());
        // What this size means depends on whether the queue is shared, so the two are set together or not at all.
        if (!SET_BY_USER.contains(SHARED_RECEIVES)) {
            if (queues.shared() && !SET_BY_USER.contains("FI_OFI_RXM_MSG_RX_SIZE")) {
                setUnlessSet(SHARED_RECEIVES, 1);
            }
            // Over tcp the default is 4096, which takes 68 MB and half of the time to open.
            setUnlessSet("FI_OFI_RXM_MSG_RX_SIZE", queues.receives());
        }
        // PSM aborts unless a peer accepts a connection within 5 or 10 s. It takes whole seconds, and 0 for no limit.
        long seconds =
                Math.min(Integer.MAX_VALUE, peerTimeout.plusNanos(999_999_999).toSeconds());
        setUnlessSet("FI_PSM2_CONN_TIMEOUT", seconds);
        setUnlessSet("FI_PSM3_CONN_TIMEOUT", seconds);
    }

    /**
     * Gives a job its own UUID, without which all jobs of Omni-Path's providers accept each other's packets. opx reads it
     * for each domain. psm2 reads it once, so this returns the one that psm2 has, which is that of the process's first job.
     */
    static String setJobUuid(long key) {
        String uuid = UUID.nameUUIDFromBytes(
                        ByteBuffer.allocate(Long.BYTES).putLong(key).array())
                .toString();
        Libc.setenv("FI_OPX_UUID", uuid, !SET_BY_USER.contains("FI_OPX_UUID"));
        setUnlessSet("FI_PSM2_UUID", uuid);
        return Libc.getenv("FI_PSM2_UUID");
    }

    /** Says whether the user has chosen how many peers rxm plans for. */
    static boolean isUniverseSizeSetByUser() {
        return SET_BY_USER.contains("FI_UNIVERSE_SIZE");
    }

    /** Runs the library's first query, in which it chooses its cache's monitor. */
    static int withCacheMonitor(int majorVersion, IntSupplier query) {
        if (SET_BY_USER.contains(MONITOR) || !CacheMonitor.prefersUserfaultfd(majorVersion)) {
            return query.getAsInt();
        }
        setUnlessSet(MONITOR, "userfaultfd");
        int result = query.getAsInt();
        // Should the monitor not start after all, cxi goes on without a cache only if it finds the variable unset.
        Libc.unsetenv(MONITOR);
        return result;
    }

    private static void setUnlessSet(String variable, Object value) {
        Libc.setenv(variable, value.toString(), false);
    }
}
