package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.conduit.ofi.libfabric.Port;
import dev.gex.conduit.ofi.libfabric.Region;
import dev.gex.spi.NativeRma.Target;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The users' memory that is registered: segments, and buffers that a provider wants registered while it uses them. */
final class Regions {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final Port port;
    private final List<Lease> segments = new ArrayList<>();

    /** A region that stays registered until the last of its users has let go. */
    final class Lease {
        final Region region;
        private int users = 1;

        private Lease(Region region) {
            this.region = region;
        }

        /** Returns what {@link #keyOf} and {@link #addressOf} read. */
        byte[] key() {
            return ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(region.key())
                    .putLong(region.origin())
                    .array();
        }

        void release() {
            if (--users == 0) {
                port.release(region);
            }
        }
    }

    Regions(Port port) {
        this.port = port;
    }

    static long keyOf(Target target) {
        return (long) WORDS.get(target.key(), 0);
    }

    /** Turns an address of the target's into the provider's terms. */
    static long addressOf(Target target, long remoteAddress) {
        return (long) WORDS.get(target.key(), Long.BYTES) + (remoteAddress - target.address());
    }

    Lease addSegment(long address, long nbytes) {
        Lease lease = new Lease(port.expose(address, nbytes));
        segments.add(lease);
        return lease;
    }

    void removeSegment(Lease lease) {
        if (segments.remove(lease)) {
            lease.release();
        }
    }

    /** Borrows the segment that holds a range, if one does. */
    @Nullable
    Lease borrow(long address, long nbytes) {
        for (int i = 0; i < segments.size(); i++) {
            Lease lease = segments.get(i);
            if (lease.region.holds(address, nbytes)) {
                lease.users++;
                return lease;
            }
        }
        return null;
    }

    /** Registers a range for one operation, unless the provider will not, as when too much memory is locked. */
    @Nullable
    Lease pin(long address, long nbytes, boolean writable) {
        try {
            return new Lease(port.pin(address, nbytes, writable));
        } catch (GexException e) {
            return null;
        }
    }
}
