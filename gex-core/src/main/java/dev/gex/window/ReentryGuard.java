package dev.gex.window;

import dev.gex.internal.service.ServiceEndpoint;

/**
 * Tracks which of a client's threads are inside a call that holds or waits for a {@link TicketLock}. Such a call polls,
 * so a deferred task can run nested inside it. If that task waited for a lock too, it could deadlock with the enclosing
 * call, so it is refused.
 */
final class ReentryGuard {
    // One for each client, so that clients in one JVM share nothing.
    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<boolean[]> inside = ThreadLocal.withInitial(() -> new boolean[1]);

    static ReentryGuard of(ServiceEndpoint service) {
        return service.client().world().attachment(ReentryGuard.class, world -> new ReentryGuard());
    }

    void enter(ServiceEndpoint service, String operation) {
        boolean[] flag = inside.get();
        if (flag[0]) {
            throw new IllegalStateException(service.message(
                    operation,
                    "a handler or a deferred task may not lock a mutex or use a LOCK_UNLOCK window; this one runs"
                            + " inside a call that does, and could wait for ever"));
        }
        flag[0] = true;
    }

    void leave() {
        inside.get()[0] = false;
    }
}
