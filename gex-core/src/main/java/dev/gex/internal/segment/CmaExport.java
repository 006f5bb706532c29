package dev.gex.internal.segment;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Processes;
import dev.gex.spi.SharedMemory.Region;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Lets neighbours have the kernel copy to and from a segment of user memory, until its owner takes that back.
 *
 * <p>The user may free such memory as soon as its segment is destroyed, when a neighbour may not have heard yet. So the
 * two share a page. A neighbour raises its count, loads the open word, and copies only if that holds the
 * owner's cookie; see {@link CmaImport}. The owner clears the word, loads the counts, and waits for them to fall. All of
 * these are volatile, so one side must see the other's store.
 *
 * <pre>
 *   page     the open word, and then a cache line for each neighbour: its copies in progress (8 bytes), its pid (8)
 *   handle   the owner's pid (8), the address of its cookie (8), the cookie (8), the page's handle
 * </pre>
 */
public final class CmaExport {
    static final int OPEN = 0;
    static final int COPIES = 0;
    static final int PID = 8;

    private static final int LINE = 64;
    private static final long FIRST_NAP_NANOS = 50_000;
    private static final long LONGEST_NAP_NANOS = 10_000_000;

    private final Processes processes;
    private final Region page;
    private final int neighbours;
    private final OverdueCopies overdueCopies;

    /** A random word that no other process has at this address, by which a neighbour knows that a pid means this one. */
    private final Span cookie = Spans.allocate(Long.BYTES);

    private boolean closed;

    /**
     * What is done about a neighbour that stays in a copy. It would write as soon as it was resumed, so it has to be
     * killed.
     */
    @FunctionalInterface
    public interface OverdueCopies {
        /** Hears for how long a neighbour has been waited for, and says whether its process will now be killed. */
        boolean expelIfOverdue(int neighbour, long nanos);
    }

    /** Makes an open export, or throws a {@link dev.gex.GexException} if there is no shared memory for it. */
    public CmaExport(SharedMemory memory, Processes processes, int neighbours, OverdueCopies overdueCopies) {
        this.overdueCopies = overdueCopies;
        this.processes = processes;
        this.page = memory.create((long) LINE * (1 + neighbours), true);
        this.neighbours = neighbours;
        cookie.putLong(0, ThreadLocalRandom.current().nextLong() | 1);
        Raw.putLongVolatile(null, page.address() + OPEN, cookie.getLong(0));
    }

    static long lineOf(Region page, int neighbour) {
        return page.address() + (long) LINE * (1 + neighbour);
    }

    /** Returns what a neighbour makes its {@link CmaImport} from. */
    public byte[] handle() {
        byte[] shared = page.handle();
        return ByteBuffer.allocate(3 * Long.BYTES + shared.length)
                .putLong(ProcessHandle.current().pid())
                .putLong(cookie.start())
                .putLong(cookie.getLong(0))
                .put(shared)
                .array();
    }

    /** Says that every neighbour has used the handle. */
    public void seal() {
        page.seal();
    }

    /**
     * Returns once no neighbour is copying, and none will again. That takes one step of a copy, or the death of the
     * neighbour, so the caller must hold no lock. A second caller waits for the first.
     */
    public synchronized void close() {
        if (closed) {
            return;
        }
        Raw.putLongVolatile(null, page.address() + OPEN, 0);
        // An interrupt may not end this wait, and would turn its naps into a spin.
        boolean interrupted = Thread.interrupted();
        for (int neighbour = 0; neighbour < neighbours; neighbour++) {
            long line = lineOf(page, neighbour);
            long waited = 0;
            boolean expelled = false;
            while (Raw.getLongVolatile(null, line + COPIES) != 0 && processes.isRunning(Raw.getLong(line + PID))) {
                long nap = Math.min(FIRST_NAP_NANOS + waited / 4, LONGEST_NAP_NANOS);
                long before = System.nanoTime();
                LockSupport.parkNanos(nap);
                // Time in which this process was itself stopped is not held against the neighbour.
                waited += Math.min(System.nanoTime() - before, 2 * LONGEST_NAP_NANOS);
                expelled = expelled || overdueCopies.expelIfOverdue(neighbour, waited);
                interrupted |= Thread.interrupted();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        closed = true;
        page.release();
        Reference.reachabilityFence(this);
    }
}
