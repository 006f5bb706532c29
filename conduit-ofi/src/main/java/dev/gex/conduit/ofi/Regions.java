package dev.gex.conduit.ofi;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.MemoryRegion;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Counters;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.NativeRma.Target;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The users' memory that is registered: segments, and buffers that a provider wants registered while it uses them. */
final class Regions {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final OfiEndpoint endpoint;
    private final Counter errors;
    private final List<RegionLease> segments = new ArrayList<>();

    /** Those that the provider would not close. It may still use their memory, which this keeps allocated. */
    private final List<RegionLease> unclosed = new ArrayList<>();

    /** A region that stays registered until the last of its users has let go. */
    final class RegionLease {
        final MemoryRegion region;
        private final Memory memory;
        private int users = 1;
        private boolean busy;

        private RegionLease(MemoryRegion region, Memory memory) {
            this.region = region;
            this.memory = memory;
        }

        /** Returns what {@link #keyOf} and {@link #addressOf} read. */
        byte[] key() {
            return ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(region.key())
                    .putLong(region.origin())
                    .array();
        }

        void release() {
            if (--users == 0 && !close()) {
                errors.increment();
                unclosed.add(this);
            }
        }

        private boolean close() {
            int status = endpoint.release(region);
            Reference.reachabilityFence(memory);
            busy = status == -Abi.FI_EBUSY;
            return status == 0;
        }
    }

    Regions(OfiEndpoint endpoint, Counters counters) {
        this.endpoint = endpoint;
        this.errors = counters.counter("ofi.errors");
    }

    static long keyOf(Target target) {
        return (long) WORDS.get(target.key(), 0);
    }

    /** Turns an address of the target's into the provider's terms. */
    static long addressOf(Target target, long remoteAddress) {
        return (long) WORDS.get(target.key(), Long.BYTES) + (remoteAddress - target.address());
    }

    RegionLease addSegment(Memory memory) {
        RegionLease lease = new RegionLease(
                endpoint.registerRemote(
                        memory.address(), memory.size(), !Span.of(memory).isReadOnly()),
                memory);
        segments.add(lease);
        return lease;
    }

    void removeSegment(RegionLease lease) {
        if (segments.remove(lease)) {
            lease.release();
        }
    }

    /** Tries again to close the regions that were busy. */
    void retryClosing() {
        unclosed.removeIf(lease -> lease.busy && lease.close());
    }

    /** Borrows the segment that holds a range, if one does. */
    @Nullable
    RegionLease borrow(long address, long nbytes) {
        for (int i = 0; i < segments.size(); i++) {
            RegionLease lease = segments.get(i);
            if (lease.region.holds(address, nbytes)) {
                lease.users++;
                return lease;
            }
        }
        return null;
    }

    /** Registers part of {@code memory} for one operation, unless the provider will not, as when too much is locked. */
    @Nullable
    RegionLease registerLocal(Memory memory, long address, long nbytes, boolean writable) {
        try {
            return new RegionLease(endpoint.registerLocal(address, nbytes, writable), memory);
        } catch (GexException e) {
            return null;
        }
    }
}
