package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.internal.memory.MappedAtomics;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Backoff;
import dev.gex.internal.progress.ClientState;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * A part that this process maps, and the locks that follow it. Every update goes through here, both a neighbour's and one
 * that has been sent to the owner, which keeps them atomic together.
 *
 * <p>Under {@link Protocol#LOCKED_UPDATES} a spin lock does that. Its word holds the job rank of its holder, plus one. A
 * holder waits for nothing and does a bounded amount of work, so a thread may spin for it with any lock held.
 */
final class PartMemory {
    /** The most bytes that an accumulate updates in one turn at the lock. */
    private static final long TURN_BYTES = 32 << 10;

    private final Span memory;
    private final long size;
    private final boolean locking;
    private final long lockAddress;
    private final ClientState clientState;

    /** {@code whole} has the part's {@code size} bytes and the cache line of its locks. */
    PartMemory(Memory whole, long size, Protocol protocol, ClientState clientState) {
        this.memory = Span.of(whole);
        this.size = size;
        this.locking = protocol == Protocol.LOCKED_UPDATES;
        this.lockAddress = memory.address() + WindowParts.lockOffset(size) + TicketLock.BYTES;
        this.clientState = clientState;
    }

    Memory contents() {
        return memory.slice(0, size);
    }

    /** Applies an atomic to an element, and returns its former bits. */
    long update(long offset, DataType type, AtomicOp op, long operand1, long operand2) {
        if (!locking || op == AtomicOp.GET) {
            return apply(offset, type, op, operand1, operand2);
        }
        lock();
        try {
            return apply(offset, type, op, operand1, operand2);
        } finally {
            unlock();
        }
    }

    /** Applies the processor's atomic to any word, also one of a {@link TicketLock}, and returns its former bits. */
    long apply(long offset, DataType type, AtomicOp op, long operand1, long operand2) {
        if (!memory.holds(offset, type.size()) || (offset & (type.size() - 1)) != 0) {
            throw new IndexOutOfBoundsException("there is no aligned word at offset " + offset);
        }
        long before = MappedAtomics.apply(memory.address() + offset, type, op, operand1, operand2);
        Reference.reachabilityFence(memory);
        return before;
    }

    void accumulate(Scale scale, long offset, Span terms, long from, long nbytes) {
        if (!Span.fits(offset, nbytes, size)
                || !terms.holds(from, nbytes)
                || (offset & (scale.element.alignment - 1)) != 0
                || (nbytes & (scale.element.size - 1)) != 0) {
            throw new IndexOutOfBoundsException("%d bytes at offset %d are not whole elements of a part of %d bytes"
                    .formatted(nbytes, offset, size));
        }
        if (!locking) {
            scale.addAtomically(memory.address() + offset, terms, from, nbytes);
        }
        for (long done = 0; locking && done < nbytes; done += TURN_BYTES) {
            lock();
            try {
                scale.addPlainly(memory.address() + offset + done, terms, from + done, (int)
                        Math.min(TURN_BYTES, nbytes - done));
            } finally {
                unlock();
            }
        }
        Reference.reachabilityFence(memory);
        Reference.reachabilityFence(terms);
    }

    /** Copies the element at each offset to the consecutive elements at {@code start} of {@code base}. */
    void gather(Span offsets, int width, @Nullable Object base, long start) {
        long address = memory.address();
        long last = size - width;
        Object list = offsets.base();
        long first = offsets.start();
        for (long i = 0, count = offsets.size() / Long.BYTES; i < count; i++) {
            long offset = Raw.getLong(list, first + i * Long.BYTES);
            if (offset < 0 || offset > last) {
                throw new IndexOutOfBoundsException("offset %d is outside a part of %d bytes".formatted(offset, size));
            }
            if (width == Long.BYTES) {
                Raw.putLong(base, start + i * Long.BYTES, Raw.getLong(address + offset));
            } else {
                Raw.putInt(base, start + i * Integer.BYTES, Raw.getInt(address + offset));
            }
        }
        Reference.reachabilityFence(memory);
        Reference.reachabilityFence(offsets);
    }

    void lock() {
        if (Raw.compareAndExchangeLong(lockAddress, 0, clientState.rank() + 1L) != 0) {
            awaitLock();
        }
    }

    void unlock() {
        Raw.putLongRelease(lockAddress, 0);
        Reference.reachabilityFence(memory);
    }

    /** Takes the lock once it is free, or from a holder that has failed. When the job is over, no update matters. */
    private void awaitLock() {
        for (int tries = 0; !clientState.isOver(); tries++) {
            long holder = Raw.getLongAcquire(lockAddress);
            if ((holder == 0 || clientState.hasFailed((int) holder - 1))
                    && Raw.compareAndExchangeLong(lockAddress, holder, clientState.rank() + 1L) == holder) {
                return;
            }
            Backoff.pauseAwake(tries);
        }
    }
}
