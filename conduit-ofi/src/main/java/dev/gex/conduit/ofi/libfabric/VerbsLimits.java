package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.IBV_DEVICE_ATTR__MAX_CQE;
import static dev.gex.conduit.ofi.libfabric.Abi.IBV_DEVICE_ATTR__MAX_SRQ_WR;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__IBV_DEVICE_ATTR;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.CStrings;
import dev.gex.libc.NativeCalls;
import dev.gex.libc.NativeLibrary;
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

    /** Asks libibverbs for the least limits among some adapters. */
    static VerbsLimits of(Collection<String> adapters) {
        if (adapters.isEmpty()) {
            return NONE;
        }
        NativeLibrary verbs;
        try {
            verbs = NativeLibrary.loadPrivately("libibverbs.so.1");
        } catch (GexException e) {
            // Then libfabric has no verbs either.
            return NONE;
        }
        long devices = NativeCalls.call(verbs.function("ibv_get_device_list"), 0, 0, 0);
        if (devices == 0) {
            return NONE;
        }
        VerbsLimits least = NONE;
        Memory attributes = Memory.allocate(SIZEOF__IBV_DEVICE_ATTR);
        for (long entry = devices; Raw.getLong(entry) != 0; entry += Long.BYTES) {
            long device = Raw.getLong(entry);
            String name = CStrings.read(NativeCalls.call(verbs.function("ibv_get_device_name"), device, 0, 0));
            long context =
                    adapters.contains(name) ? NativeCalls.call(verbs.function("ibv_open_device"), device, 0, 0) : 0;
            if (context != 0) {
                if ((int) NativeCalls.call(verbs.function("ibv_query_device"), context, attributes.address(), 0) == 0) {
                    least = least.and(
                            attributes.getInt(IBV_DEVICE_ATTR__MAX_CQE),
                            attributes.getInt(IBV_DEVICE_ATTR__MAX_SRQ_WR));
                }
                NativeCalls.call(verbs.function("ibv_close_device"), context, 0, 0);
            }
        }
        NativeCalls.call(verbs.function("ibv_free_device_list"), devices, 0, 0);
        return least;
    }

    /** It compares the fields, because on JDK 17 a record's equals would keep the class loader alive. */
    boolean isNone() {
        return completions == NONE.completions && sharedReceives == NONE.sharedReceives;
    }

    private VerbsLimits and(int moreCompletions, int moreSharedReceives) {
        return isNone()
                ? new VerbsLimits(moreCompletions, moreSharedReceives)
                : new VerbsLimits(Math.min(completions, moreCompletions), Math.min(sharedReceives, moreSharedReceives));
    }
}
