package dev.gex.internal.segment;

import dev.gex.Memory;
import dev.gex.RemoteSegment;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.spi.NativeRma;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What this rank knows of one segment, its own or another's. Whoever uses {@link #localAddress} follows a load with
 * {@link #endLoad}, and a store with a reachability fence on the view, which keeps the mapping.
 */
public final class SegmentView implements RemoteSegment, NativeRma.Target {
    /** Holds no range, not even an empty one. */
    public static final SegmentView NONE =
            new SegmentView(-1, 0, -1, new byte[0], null, null, Mechanism.MESSAGES, false);

    private final int rank;
    private final long address;
    private final long size;
    private final byte[] key;
    private final @Nullable Span contents;
    private final long localStart;
    private final @Nullable CmaImport cmaImport;
    private final Mechanism mechanism;
    private final boolean readOnly;

    /** Set when the view enters the directory, which publishes it. */
    int endpoint = -1;

    private boolean retired;

    // The state of a segment that is reached by the conduit's native RMA. Guarded by the router's lock.
    private int inFlight;
    private boolean revoked;
    private @Nullable Runnable whenIdle;

    /**
     * The size while loads and stores may reach the segment, else -1. So the fast path's one range check also sends
     * every kind of trouble to the slow path. Racy on purpose: at worst a late access touches the anonymous pages that
     * have replaced the mapping.
     */
    private long directSize;

    /** The same for stores. */
    private long writableSize;

    /**
     * @param contents the segment's memory if this process has it, as it does for its own and for a mapped neighbour's
     * @param cmaImport the means to copy through the kernel, if there is one
     */
    public SegmentView(
            int rank,
            long address,
            long size,
            byte[] key,
            @Nullable Span contents,
            @Nullable CmaImport cmaImport,
            Mechanism mechanism,
            boolean readOnly) {
        this.rank = rank;
        this.address = address;
        this.size = size;
        this.key = key;
        this.contents = contents;
        this.cmaImport = cmaImport;
        this.mechanism = mechanism;
        this.localStart = contents == null ? 0 : contents.start();
        this.directSize = mechanism == Mechanism.MAPPED ? size : -1;
        this.readOnly = readOnly;
        this.writableSize = readOnly ? -1 : directSize;
    }

    public Mechanism mechanism() {
        return mechanism;
    }

    /** Returns the endpoint by which requests name the segment. Any of its own would do, since it leaves them together. */
    public int endpoint() {
        return endpoint;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public byte[] key() {
        return key;
    }

    @Override
    public void countInFlight(int change) {
        inFlight += change;
        if (inFlight == 0 && whenIdle != null) {
            Runnable due = whenIdle;
            whenIdle = null;
            due.run();
        }
    }

    /** Says whether the owner is destroying the segment, so that the network may start no more on it. Needs the router's lock. */
    public boolean isRevoked() {
        return revoked;
    }

    /** Revokes the segment, and runs {@code idle} once the network has nothing in flight on it. Needs the router's lock. */
    public void revoke(Runnable idle) {
        Runnable earlier = whenIdle;
        revoked = true;
        whenIdle = earlier == null
                ? idle
                : () -> {
                    earlier.run();
                    idle.run();
                };
        countInFlight(0);
    }

    @Override
    public Optional<Memory> mapped() {
        return contents != null && isDirect() ? Optional.of(contents.slice(0, size)) : Optional.empty();
    }

    @Override
    public boolean isReadOnly() {
        return readOnly;
    }

    /** Says whether the range, in the owner's addresses, lies within the segment and may be written. */
    public boolean holds(long remoteAddress, long nbytes) {
        return holds(remoteAddress, nbytes, true);
    }

    /** Says whether the range lies within the segment, and with {@code write} whether it may be written. */
    public boolean holds(long remoteAddress, long nbytes, boolean write) {
        return Span.fits(remoteAddress - address, nbytes, size) && !(write && readOnly);
    }

    /** Says whether the range lies within the segment, and can be reached with stores, or without {@code write} with loads. */
    public boolean holdsDirectly(long remoteAddress, long nbytes, boolean write) {
        return Span.fits(remoteAddress - address, nbytes, write ? writableSize : directSize);
    }

    /** Throws if the segment is read-only. */
    public void requireWritable(ClientState clientState, String operation) {
        if (readOnly) {
            throw new IllegalArgumentException(
                    clientState.message(operation, "rank %d's segment is read-only".formatted(rank)));
        }
    }

    public boolean isDirect() {
        return directSize >= 0;
    }

    /** Turns one of the owner's addresses into this process's. The segment must be mapped. */
    public long localAddress(long remoteAddress) {
        return localStart + (remoteAddress - address);
    }

    /** Copies a checked range to the mapping. The fence keeps it behind earlier copies, and the caller publishes it. */
    public void store(long remoteAddress, Span source, long offset, long nbytes) {
        if (nbytes > 0) {
            VarHandle.releaseFence();
            source.copyToAddress(offset, localAddress(remoteAddress), nbytes);
            Reference.reachabilityFence(this);
        }
    }

    /**
     * Follows a load from the mapping. The fence keeps it before the next, and out of the compiler's reach in a loop
     * that watches a flag. Throws if another thread's close may have replaced the mapping with anonymous pages.
     */
    public void endLoad(ProgressEngine engine, String operation) {
        VarHandle.acquireFence();
        if (!isDirect()) {
            engine.state().checkMapped(operation);
        }
        Reference.reachabilityFence(this);
    }

    /** Says whether a range of local memory shares a byte with an equally long range of this segment. */
    public boolean overlaps(long remoteAddress, Span local, long offset, long nbytes) {
        return localStart != 0 && local.overlaps(offset, localAddress(remoteAddress), nbytes);
    }

    /** Says what is wrong with a range that the segment does not hold. */
    public String describeMiss(long remoteAddress, long nbytes) {
        if (holds(remoteAddress, nbytes, false)) {
            return "%d bytes at 0x%x are in rank %d's segment, which is read-only"
                    .formatted(nbytes, remoteAddress, rank);
        }
        return "%d bytes at 0x%x (offset %d) are outside rank %d's segment of %d bytes at 0x%x"
                .formatted(nbytes, remoteAddress, remoteAddress - address, rank, size, address);
    }

    public @Nullable CmaImport cmaImport() {
        return cmaImport;
    }

    /** Withdraws the view for good, and says whether this was the first time. Needs the lock. */
    boolean retire() {
        boolean first = !retired;
        retired = true;
        withdraw();
        return first;
    }

    void withdraw() {
        directSize = -1;
        writableSize = -1;
    }

    @Override
    public String toString() {
        return "Segment[%d bytes at 0x%x on rank %d]".formatted(size, address, rank);
    }
}
