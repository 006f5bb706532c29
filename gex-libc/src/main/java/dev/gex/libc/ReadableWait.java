package dev.gex.libc;

import dev.gex.Memory;
import java.lang.ref.Reference;

/** Blocks one thread until a descriptor can be read, another thread wakes it, or a time has passed. */
public final class ReadableWait {
    /** Stands for no descriptor, which leaves the time and the waking. */
    public static final int NO_DESCRIPTOR = -1;

    private static final int EFD_NONBLOCK = 0x800;
    private static final int EFD_CLOEXEC = 0x80000;
    private static final short POLLIN = 1;
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    // Two of struct pollfd, a struct timespec, and the counts that are written to and read from the eventfd.
    private static final int POLLFD = 8;
    private static final int EVENTS = 4;
    private static final int REVENTS = 6;
    private static final int TIMESPEC = 16;
    private static final int ONE = 32;
    private static final int COUNT = 40;
    private static final int SIZE = 48;

    private final long ppoll = Libc.function("ppoll");
    private final long read = Libc.function("read");
    private final long write = Libc.function("write");
    private final Memory structs = Memory.allocate(SIZE);
    private final int wakeups;

    /** Guarded by this object's monitor, so that a late wake cannot write to whatever reuses the descriptor. */
    private boolean closed;

    public ReadableWait(int descriptor) {
        wakeups = Libc.eventfd("make an eventfd", 0, EFD_NONBLOCK | EFD_CLOEXEC);
        structs.putInt(0, wakeups);
        structs.putShort(EVENTS, POLLIN);
        structs.putInt(POLLFD, descriptor);
        structs.putShort(POLLFD + EVENTS, POLLIN);
        structs.putLong(ONE, 1);
    }

    /** Blocks for at most so many nanoseconds. It may return early for no reason. */
    public void await(long nanos) {
        structs.putLong(TIMESPEC, nanos / NANOS_PER_SECOND);
        structs.putLong(TIMESPEC + Long.BYTES, nanos % NANOS_PER_SECOND);
        int ready = (int) NativeCalls.call(ppoll, structs.address(), 2, structs.address() + TIMESPEC, 0, 0, 0);
        if (ready > 0 && structs.getShort(REVENTS) != 0) {
            NativeCalls.call(read, wakeups, structs.address() + COUNT, Long.BYTES);
        }
        Reference.reachabilityFence(structs);
    }

    /** Ends the present wait, or else the next. Any thread may call it. */
    public synchronized void wake() {
        if (!closed) {
            NativeCalls.call(write, wakeups, structs.address() + ONE, Long.BYTES);
        }
    }

    /** Releases the eventfd, but not the descriptor that was given. No thread may be waiting. */
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Libc.close(wakeups);
        }
    }
}
