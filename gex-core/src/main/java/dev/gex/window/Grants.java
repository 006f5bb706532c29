package dev.gex.window;

import dev.gex.GexException;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rpc.ServiceEndpoint;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One client's threads that wait to be granted a {@link TicketLock}. Each sleeps alone, so a grant wakes no other. */
final class Grants {
    /** A grant changes it under the router's lock, so it is a map that takes no monitor. */
    private final Map<Integer, Waiter> waiters = new ConcurrentSkipListMap<>();

    private final AtomicInteger lastNumber = new AtomicInteger();

    /** One thread's wait. It is entered before the lock is asked for, since the grant may overtake the answer. */
    final class Waiter implements AutoCloseable {
        private final int number = lastNumber.incrementAndGet() & Integer.MAX_VALUE;
        private final ServiceEndpoint service;
        private final String operation;
        private final Completion granted;

        private Waiter(ServiceEndpoint service, String operation) {
            this.service = service;
            this.operation = operation;
            this.granted = new Completion(service.engine(), operation);
            granted.expect();
        }

        int number() {
            return number;
        }

        /** Waits for the grant. A lock does not record its holder, so the failure of any member ends the wait. */
        void await() {
            if (!granted.isDone()) {
                service.checkMembers(operation);
            }
            Interrupts.postpone(granted::await);
        }

        @Override
        public void close() {
            waiters.remove(number);
        }

        private void end(@Nullable GexException failure) {
            if (waiters.remove(number, this)) {
                granted.arrive(failure);
            }
        }
    }

    private Grants(ProgressEngine engine) {
        engine.onPeerFailure(peer -> waiters.values().stream()
                .filter(waiter -> waiter.service.team().rankOf(peer) >= 0)
                .forEach(waiter -> waiter.end(engine.state().failureOf(waiter.operation, peer))));
    }

    static Grants of(ServiceEndpoint service) {
        return service.client().world().attachment(Grants.class, world -> new Grants(service.engine()));
    }

    Waiter expect(ServiceEndpoint service, String operation) {
        Waiter waiter = new Waiter(service, operation);
        waiters.put(waiter.number, waiter);
        return waiter;
    }

    /** Any thread may call, with any lock held. */
    void grant(int number) {
        Waiter waiter = waiters.get(number);
        if (waiter != null) {
            waiter.end(null);
        }
    }
}
