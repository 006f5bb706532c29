package dev.gex.legacy.internal;

import dev.gex.Handler;
import dev.gex.HandlerSafeLock;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * One thread's no-interrupt section, which it asked for or which its locks imply. No handler ever interrupts a thread,
 * so all that a section has to do is keep the thread from polling.
 */
public final class Sections {
    private static final ThreadLocal<Sections> OF_THREAD = ThreadLocal.withInitial(Sections::new);

    private final Deque<HandlerSafeLock> locks = new ArrayDeque<>();
    private boolean held;

    private Sections() {}

    public static Sections ofThisThread() {
        return OF_THREAD.get();
    }

    /** Drops a hold that a handler left behind, since the specification has such calls ignored. */
    public static void handlerReturned() {
        if (!Gate.isOpen()) {
            ofThisThread().setHeld(false);
        }
    }

    static void requireOutside(Node node, String call) {
        Sections mine = ofThisThread();
        if (mine.held || !mine.locks.isEmpty()) {
            throw new IllegalStateException(node.message(
                    call,
                    mine.held ? "not allowed in a no-interrupt section" : "not allowed under a handler-safe lock"));
        }
    }

    /** Begins or ends the section that the thread asks for. Under a lock, and in a handler, that means nothing. */
    public void hold(Node node, String call, boolean begin) {
        if (!locks.isEmpty()) {
            return;
        }
        if (held == begin && !isInHandler()) {
            throw new IllegalStateException(node.message(
                    call, begin ? "no-interrupt sections do not nest" : "this thread holds no interrupts"));
        }
        setHeld(begin);
    }

    public void locked(HandlerSafeLock lock) {
        locks.push(lock);
        Gate.change(1);
    }

    /** Throws unless {@code lock} is the last that this thread took, and forgets it. */
    public void unlocking(Node node, String call, HandlerSafeLock lock) {
        if (!lock.equals(locks.peek())) {
            throw new IllegalStateException(node.message(
                    call,
                    locks.contains(lock)
                            ? "locks must be released in the reverse of the order in which they were taken"
                            : "this thread does not hold the lock"));
        }
        locks.pop();
        Gate.change(-1);
    }

    private void setHeld(boolean now) {
        if (held != now) {
            held = now;
            Gate.change(now ? 1 : -1);
        }
    }

    /** Slow, but asked only about unpaired calls, and it spares every message the cost of noting the answer. */
    private static boolean isInHandler() {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
                .walk(frames -> frames.anyMatch(frame -> Handler.class.isAssignableFrom(frame.getDeclaringClass())));
    }
}
