package dev.gex.window;

import dev.gex.Team;
import dev.gex.internal.rpc.ServiceEndpoint;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/**
 * Locks that are hosted by the members of a team. Each is identified by its home rank and its number on that rank.
 * Corresponds to {@code comex_create_mutexes}.
 *
 * <p>They are fair: a mutex is granted in the order in which the requests reached its home. A mutex is held by a rank
 * and not by a thread, so any of that rank's threads may unlock it, while its other threads queue like any other rank.
 * Unlocking does not complete pending operations, so fence those that the next holder must see. Thread-safe.
 */
public final class Mutexes {
    private final WindowParts parts;
    private final ServiceEndpoint service;
    private final Map<Name, Thread> held = new ConcurrentHashMap<>();
    private final AtomicInteger waitingThreads = new AtomicInteger();

    private record Name(int rank, int mutex) {
        long offset() {
            return (long) mutex * TicketLock.BYTES;
        }

        /** It is written out, because on JDK 17 a record's own would keep the class loader alive. */
        @Override
        public boolean equals(Object object) {
            return object instanceof Name other && rank == other.rank && mutex == other.mutex;
        }

        @Override
        public int hashCode() {
            return 31 * rank + mutex;
        }

        @Override
        public String toString() {
            return "mutex %d of rank %d".formatted(mutex, rank);
        }
    }

    private Mutexes(WindowParts parts) {
        this.parts = parts;
        this.service = parts.service;
    }

    /**
     * Makes unlocked mutexes. Collective.
     *
     * @param count how many mutexes this member hosts, which may be 0 and may differ by rank
     */
    public static Mutexes create(Team team, int count) {
        String operation = "Mutexes.create";
        Function<ServiceEndpoint, WindowParts> builder = service -> {
            if (count < 0) {
                throw new IllegalArgumentException("the count " + count + " is negative");
            }
            return new WindowParts(service);
        };
        WindowParts parts = ServiceEndpoint.open(
                team,
                operation,
                "set of mutexes",
                builder,
                made -> made.allocate(operation, (long) count * TicketLock.BYTES, Protocol.REQUEST));
        return new Mutexes(parts);
    }

    /**
     * Locks a mutex, waiting if necessary. An interrupt does not end the wait, and the thread's interrupt status stays
     * set. A deferred task may not call this.
     *
     * @throws IllegalStateException if this thread has locked it already
     * @throws dev.gex.PeerFailedException if it would have to wait and a member has failed, which may be the holder
     */
    public void lock(int rank, int mutex) {
        String operation = "Mutexes.lock";
        WindowPart home = home(operation, rank, mutex);
        Name name = new Name(rank, mutex);
        if (Thread.currentThread() == held.get(name)) {
            throw new IllegalStateException(service.message(operation, "this thread holds " + name + " already"));
        }
        waitingThreads.incrementAndGet();
        try {
            parts.locks.lock(operation, home, name.offset());
            held.put(name, Thread.currentThread());
        } finally {
            waitingThreads.decrementAndGet();
        }
    }

    /**
     * Unlocks a mutex, which passes to the next waiter.
     *
     * @throws IllegalStateException if this rank does not hold it
     */
    public void unlock(int rank, int mutex) {
        String operation = "Mutexes.unlock";
        WindowPart home = home(operation, rank, mutex);
        home.peer.checkCanCall(operation, true);
        Name name = new Name(rank, mutex);
        if (held.remove(name) == null) {
            throw new IllegalStateException(service.message(operation, "this rank does not hold " + name));
        }
        parts.locks.unlock(operation, home, name.offset());
    }

    /** Returns the number of holders and waiters of a mutex. It is only an estimate while others lock or unlock. */
    public int contenders(int rank, int mutex) {
        String operation = "Mutexes.contenders";
        return (int) parts.locks.contenders(operation, home(operation, rank, mutex), new Name(rank, mutex).offset());
    }

    /**
     * Frees the mutexes. Collective. Destroying the team frees them too, whether held or not.
     *
     * @throws IllegalStateException on every member, if any holds one or waits for one
     */
    public void free() {
        service.close("Mutexes.free", () -> {
            if (waitingThreads.get() > 0 || !held.isEmpty()) {
                throw new IllegalStateException(held.keySet().stream()
                        .findAny()
                        .map(name -> "it holds " + name)
                        .orElse("a thread of it waits for a mutex"));
            }
        });
    }

    private WindowPart home(String operation, int rank, int mutex) {
        WindowPart home = parts.of(operation, rank);
        long count = home.size / TicketLock.BYTES;
        if (mutex < 0 || mutex >= count) {
            throw new IndexOutOfBoundsException(service.message(
                    operation, "there is no mutex %d among rank %d's %d".formatted(mutex, rank, count)));
        }
        return home;
    }
}
