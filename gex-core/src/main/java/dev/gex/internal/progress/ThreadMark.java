package dev.gex.internal.progress;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Lets a thread ask whether it is the one that is inside something, such as a handler, which threads enter one at a time
 * and under a lock. A thread is known by its reference, since a subclass can override {@code getId}.
 *
 * <p>Storing a reference costs a collector barrier, which may be a fence. So the last thread stays named after it has
 * left, and a flag says whether it is inside.
 */
public final class ThreadMark extends ThreadMarkName {
    /** 1 or 0. A narrower field could be put in a gap beside the name. */
    private long inside;

    public void enter() {
        Thread me = Thread.currentThread();
        if (thread != me) {
            thread = me;
            // Pairs with the fence in isCurrent, so that the thread before this one cannot take the flag for its own.
            VarHandle.storeStoreFence();
        }
        inside = 1;
    }

    public void leave() {
        inside = 0;
    }

    /** Enters or leaves, and says whether this thread was inside before. Needs the lock under which threads enter. */
    boolean set(boolean enters) {
        boolean before = inside != 0;
        if (enters) {
            enter();
        } else {
            leave();
        }
        return before;
    }

    /** Says whether the calling thread has entered and not left. Needs no lock. */
    public boolean isCurrent() {
        Thread me = Thread.currentThread();
        if (thread != me || inside == 0) {
            return false;
        }
        VarHandle.loadLoadFence();
        return thread == me;
    }

    /** Returns the thread that is inside, if any. With no lock, that is exact only for a thread that stays there. */
    @Nullable
    Thread occupant() {
        return inside != 0 ? thread : null;
    }

    /** Says whether any thread is inside. Needs the lock under which threads enter. */
    public boolean isOccupied() {
        return inside != 0;
    }
}
