package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.PeerFailedException;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.rpc.Procedure;
import dev.gex.internal.rpc.Rpc;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/**
 * The fair locks in the parts of one window. A lock is four words: the next ticket to issue, the ticket being served, and
 * the ticket and name of the first waiter that does not map the part.
 *
 * <p>A rank that maps the part takes a ticket and watches the words, without involving the home. Any other asks the home,
 * which queues it. Whoever releases the lock sends that waiter a grant if its turn has come. So a lock costs at most three
 * requests however many wait, and the home never has to poll. A ticket cannot be cancelled, so the waits here are
 * uninterruptible.
 */
final class TicketLock {
    /** The size of a lock, which is aligned to 8. */
    static final int BYTES = 4 * Long.BYTES;

    private static final int NEXT = 0;
    private static final int SERVING = 8;

    /** A queued ticket is never the first, so 0 says that there is none, or that its grant has been claimed. */
    private static final int FIRST_TICKET = 16;

    private static final int FIRST_WAITER = 24;
    private static final long NOBODY = -1;

    private final WindowParts parts;
    private final ServiceEndpoint service;
    private final Grants grants;
    private final Procedure acquire;
    private final Procedure release;
    private final Procedure grant;

    /** The waiters for this member's locks, by offset. One stays until it releases. Guarded by the router's lock. */
    private final Map<Long, Queue<Queued>> queues = new HashMap<>();

    /** {@code waiter} has its rank in the high half, and its number among that rank's {@link Grants} in the low. */
    private record Queued(long ticket, long waiter) {}

    TicketLock(WindowParts parts) {
        this.parts = parts;
        this.service = parts.service;
        this.grants = Grants.of(service);
        this.acquire = service.serve("lock", Lane.ONE_SIDED, request -> enqueue(request.arg(0), request.arg(1)));
        this.release = service.serve("unlock", Lane.ONE_SIDED, request -> dequeue(request.arg(0)));
        this.grant = service.serve("grant", Lane.ONE_SIDED, request -> {
            grants.grant((int) request.arg(0));
            return 0;
        });
    }

    void lock(String operation, WindowPart part, long offset) {
        part.peer.checkCanCall(operation, true);
        // A task runs inside another call's wait, and that call may hold this lock or be ahead in its queue.
        service.engine().state().checkNotInTask(operation);
        PartMemory words = part.memory;
        if (words != null) {
            long ticket = apply(words, offset + NEXT, AtomicOp.FETCH_ADD, 1);
            while (read(words, offset + SERVING) != ticket) {
                // The lock does not record its holder, so any failed member might be holding it for ever.
                service.checkMembers(operation);
                BooleanSupplier over = () -> read(words, offset + SERVING) == ticket || service.hasFailedMember();
                Interrupts.postpone(() -> service.engine().waits().await(Wait.TURN, over, operation));
            }
            part.endLoad(operation);
            return;
        }
        try (Grants.Waiter waiter = grants.expect(service, operation)) {
            long name = (long) service.team().rank() << Integer.SIZE | waiter.number();
            if (part.call(operation, ServiceCall.Mode.UNINTERRUPTIBLE, acquire, offset, name) == 0) {
                waiter.await();
            }
        }
    }

    void unlock(String operation, WindowPart part, long offset) {
        part.peer.checkCanCall(operation, true);
        long next = part.memory != null
                ? serveNext(part.memory, offset)
                : part.call(operation, ServiceCall.Mode.UNINTERRUPTIBLE, release, offset);
        if (next != NOBODY) {
            sendGrant(operation, (int) (next >>> Integer.SIZE), (int) next);
        }
    }

    /** Returns how many hold the lock or wait for it. */
    long contenders(String operation, WindowPart part, long offset) {
        // Reading the served ticket first ensures that the difference is never negative.
        ServiceCall.Mode mode = ServiceCall.Mode.UNINTERRUPTIBLE;
        long serving = part.update(operation, mode, offset + SERVING, DataType.I64, AtomicOp.GET, 0, 0);
        return part.update(operation, mode, offset + NEXT, DataType.I64, AtomicOp.GET, 0, 0) - serving;
    }

    private void sendGrant(String operation, int rank, int number) {
        if (rank == service.team().rank()) {
            grants.grant(number);
            return;
        }
        try {
            // If an interrupt makes this send the grant twice, the second finds no waiter and is ignored.
            Interrupts.postpone(() -> service.peer(operation, rank)
                    .call(
                            operation,
                            ServiceCall.Mode.EVENT,
                            false,
                            call -> call.start(new Rpc(call, grant, Span.EMPTY, number))));
        } catch (PeerFailedException gone) {
            // The unlock has succeeded. The other waiters hear of the failure themselves.
        }
    }

    /** Returns 1 if the waiter now holds the lock, and 0 if a grant will follow. */
    private long enqueue(long offset, long waiter) {
        PartMemory words = parts.localMemory();
        long ticket = apply(words, offset + NEXT, AtomicOp.FETCH_ADD, 1);
        if (read(words, offset + SERVING) == ticket) {
            return 1;
        }
        Queue<Queued> queue = queues.computeIfAbsent(offset, unused -> new ArrayDeque<>());
        queue.add(new Queued(ticket, waiter));
        if (queue.size() > 1) {
            return 0;
        }
        // This stores the ticket and then loads the one being served, and serveNext does the reverse. So one of the two
        // sees that the turn has come, and if both do, only one claims it.
        publish(words, offset, queue.element());
        return read(words, offset + SERVING) == ticket && claim(words, offset, ticket) ? 1 : 0;
    }

    private long dequeue(long offset) {
        PartMemory words = parts.localMemory();
        Queue<Queued> queue = queues.get(offset);
        if (queue != null && queue.element().ticket() == read(words, offset + SERVING)) {
            queue.remove();
            if (queue.isEmpty()) {
                queues.remove(offset);
            } else {
                publish(words, offset, queue.element());
            }
        }
        return serveNext(words, offset);
    }

    /** Releases a lock, and returns the waiter to which the caller must send a grant. */
    private static long serveNext(PartMemory words, long offset) {
        long ticket = apply(words, offset + SERVING, AtomicOp.FETCH_ADD, 1) + 1;
        if (read(words, offset + FIRST_TICKET) != ticket) {
            return NOBODY;
        }
        long waiter = read(words, offset + FIRST_WAITER);
        return claim(words, offset, ticket) ? waiter : NOBODY;
    }

    private static void publish(PartMemory words, long offset, Queued first) {
        apply(words, offset + FIRST_WAITER, AtomicOp.SET, first.waiter());
        apply(words, offset + FIRST_TICKET, AtomicOp.SET, first.ticket());
    }

    private static boolean claim(PartMemory words, long offset, long ticket) {
        return words.apply(offset + FIRST_TICKET, DataType.I64, AtomicOp.FETCH_CAS, ticket, 0) == ticket;
    }

    private static long read(PartMemory words, long offset) {
        return apply(words, offset, AtomicOp.GET, 0);
    }

    private static long apply(PartMemory words, long offset, AtomicOp op, long operand) {
        return words.apply(offset, DataType.I64, op, operand, 0);
    }
}
