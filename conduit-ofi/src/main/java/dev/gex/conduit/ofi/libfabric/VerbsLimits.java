package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.IBV_DEVICE_ATTR__MAX_CQE;
import static dev.gex.conduit.ofi.libfabric.Abi.IBV_DEVICE_ATTR__MAX_SRQ_WR;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__IBV_DEVICE_ATTR;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.CStrings;
import dev.gex.libc.NativeLibrary;
import java.lang.ref.Reference;
import java.util.Collection;

/**
 * How long an adapter's queues may be. libfabric does not say, and fails if it is asked for more.
 *
 * @param completions the entries of a completion queue
 * @param sharedReceives the entries of a receive queue that all connections share, or 0 if there can be none
 */
record VerbsLimits(int completions, int sharedReceives) {
    /** Where there is no adapter for verbs, and so rxm runs over TCP. */
    static final VerbsLimits NONE = new VerbsLimits(Integer.MAX_VALUE, 0);

    /** Asks libibverbs for the smallest limits among the adapters with these names. */
    static VerbsLimits of(Collection<String> adapters) {
        if (adapters.isEmpty()) {
            return NONE;
        }
        NativeLibrary verbs;
        try {
            verbs = NativeLibrary.loadPrivately("libibverbs.so.1");
        } catch (GexException e) {
            // Without libibverbs, libfabric has no verbs provider either.
            return NONE;
        }
        long devices = verbs.call("ibv_get_device_list");
        if (devices == 0) {
            return NONE;
        }
        VerbsLimits least = NONE;
        Memory attributes = Memory.allocate(SIZEOF__IBV_DEVICE_ATTR);
        for (long entry = devices; Raw.getLong(entry) != 0; entry += Long.BYTES) {
            long device = Raw.getLong(entry);
            String name = CStrings.read(verbs.call("ibv_get_device_name", device));
            long context = adapters.contains(name) ? verbs.call("ibv_open_device", device) : 0;
            if (context != 0) {
                if ((int) verbs.call("ibv_query_device", context, attributes.address()) == 0) {
                    least = least.and(
                            attributes.getInt(IBV_DEVICE_ATTR__MAX_CQE),
                            attributes.getInt(IBV_DEVICE_ATTR__MAX_SRQ_WR));
                }
                verbs.call("ibv_close_device", context);
            }
        }
        verbs.call("ibv_free_device_list", devices);
        Reference.reachabilityFence(attributes);
        return least;
    }

    /** It compares the fields, because on JDK 17 a record's equals would keep the class loader alive. */
    boolean isNone() {
        return completions == NONE.completions && sharedReceives == NONE.sharedReceives;
    }

    /** Returns the limits that also hold for one more adapter. */
    VerbsLimits and(int moreCompletions, int moreSharedReceives) {
        return isNone()
                ? new VerbsLimits(moreCompletions, moreSharedReceives)
                : new VerbsLimits(Math.min(completions, moreCompletions), Math.min(sharedReceives, moreSharedReceives));
    }
}
