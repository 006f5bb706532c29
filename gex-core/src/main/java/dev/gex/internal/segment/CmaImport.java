package dev.gex.internal.segment;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Processes;
import dev.gex.spi.SharedMemory.Region;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A neighbour's side of a {@link CmaExport}. Takes no lock.
 *
 * <p>The page is never released, only collected: a thread in the middle of a copy must still be able to lower its count.
 */
public final class CmaImport {
    /** The most that is copied without looking at the export, and so the most that its owner waits for. */
    private static final long STEP = 4 << 20;

    /** A killed owner closes no export. Its pid cannot be reused by another process in less time than this. */
    private static final long TRUST_NANOS = 10_000_000;

    private final Processes processes;
    private final long owner;
    private final long cookieAddress;
    private final long cookie;
    private final Region page;
    private final long line;
    private final Span found = Spans.allocate(Long.BYTES);
    private volatile long verifiedAt = System.nanoTime() - 2 * TRUST_NANOS;
    private volatile boolean refused;

    /**
     * Opens an export's page, or throws a {@link GexException}.
     *
     * @param neighbour this rank's place in its neighbourhood
     */
    public CmaImport(SharedMemory memory, Processes processes, byte[] handle, int neighbour) {
        ByteBuffer fields = ByteBuffer.wrap(handle);
        this.processes = processes;
        this.owner = fields.getLong();
        this.cookieAddress = fields.getLong();
        this.cookie = fields.getLong();
        this.page = memory.open(Arrays.copyOfRange(handle, fields.position(), handle.length));
        this.line = CmaExport.lineOf(page, neighbour);
        if (!isOpen()) {
            // Once an export is closed, its handle may name a descriptor that the owner now uses for something else.
            throw new GexException("the segment has been destroyed");
        }
        Raw.putLong(line + CmaExport.PID, ProcessHandle.current().pid());
    }

    /** Says whether the kernel lets this process read the owner's memory, and the pid really is the owner's. */
    public boolean probe() {
        long now = System.nanoTime();
        if (processes.copy(owner, cookieAddress, found.start(), Long.BYTES, false) && found.getLong(0) == cookie) {
            verifiedAt = now;
        } else {
            refused = true;
        }
        return !refused;
    }

    /**
     * Copies a checked range to or from native memory. Returns false, perhaps having copied a part, if the export is closed
     * or the kernel refuses. Then it always will.
     */
    public boolean copy(long remoteAddress, Span local, long offset, long nbytes, boolean write) {
        long start = local.start() + offset;
        for (long done = 0; done < nbytes && !refused; done += STEP) {
            if (!step(remoteAddress + done, start + done, Math.min(STEP, nbytes - done), write)) {
                refused = true;
            }
        }
        Reference.reachabilityFence(local);
        return !refused;
    }

    private boolean isOpen() {
        return Raw.getLongVolatile(null, page.address() + CmaExport.OPEN) == cookie;
    }

    private boolean step(long remoteAddress, long localAddress, long nbytes, boolean write) {
        Raw.getAndAddLong(line + CmaExport.COPIES, 1);
        try {
            return isOpen()
                    && (System.nanoTime() - verifiedAt < TRUST_NANOS || probe())
                    && processes.copy(owner, remoteAddress, localAddress, nbytes, write);
        } finally {
            Raw.getAndAddLong(line + CmaExport.COPIES, -1);
            Reference.reachabilityFence(this);
        }
    }
}
