package dev.gex.legacy.internal;

import dev.gex.HandlerSafeLock;
import java.util.ArrayDeque;
import java.util.Deque;

/** The handler-safe locks that one thread holds, the latest first. */
public final class HeldLocks {
    private static final ThreadLocal<HeldLocks> OF_THREAD = ThreadLocal.withInitial(HeldLocks::new);

    private final Deque<HandlerSafeLock> locks = new ArrayDeque<>();

    private HeldLocks() {}

    public static HeldLocks ofThisThread() {
        return OF_THREAD.get();
    }

    static void requireNone(Node node, String call) {
        if (!ofThisThread().locks.isEmpty()) {
            throw new IllegalStateException(node.message(call, "not allowed under a handler-safe lock"));
        }
    }

    /** Throws unless this thread holds {@code lock} and no other. */
    public void requireOnly(Node node, String call, HandlerSafeLock lock) {
        if (locks.size() != 1 || !lock.equals(locks.peek())) {
            throw new IllegalStateException(node.message(call, "this thread must hold the lock, and no other"));
        }
    }

    public void locked(HandlerSafeLock lock) {
        locks.push(lock);
        CallGuard.change(1);
    }

    /** Records that {@code lock} is being released. Throws unless it is the last lock that this thread took. */
    public void unlocking(Node node, String call, HandlerSafeLock lock) {
        if (!lock.equals(locks.peek())) {
            throw new IllegalStateException(node.message(
                    call,
                    locks.contains(lock)
                            ? "locks must be released in the reverse of the order in which they were taken"
                            : "this thread does not hold the lock"));
        }
        locks.pop();
        CallGuard.change(-1);
    }
}
