package dev.gex.conduit.ofi.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.libc.NativeCalls;
import java.lang.ref.Reference;

/** Posts to a port's event queue in the way that efa does, since no software provider ever would. */
public final class EventQueueErrors {
    private static final int WRITE = 24;
    private static final int ENTRY = 48;

    /** The flag by which libfabric's common event queue tells an error from an event. */
    private static final long ERROR = 1L << 60;

    private EventQueueErrors() {}

    public static void postError(OfiEndpoint endpoint, int error, int providersOwn) {
        Memory entry = Memory.allocate(ENTRY);
        entry.putInt(Abi.FI_EQ_ERR_ENTRY__ERR, error);
        entry.putInt(Abi.FI_EQ_ERR_ENTRY__PROV_ERRNO, providersOwn);
        long write = Fid.method(endpoint.events(), Abi.FID_EQ__OPS, WRITE);
        assertThat(NativeCalls.call(write, endpoint.events(), 0, entry.address(), ENTRY, ERROR, 0))
                .isEqualTo(ENTRY);
        Reference.reachabilityFence(entry);
    }
}
