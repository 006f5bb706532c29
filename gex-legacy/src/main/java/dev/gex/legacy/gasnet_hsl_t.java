package dev.gex.legacy;

import dev.gex.HandlerSafeLock;
import dev.gex.legacy.internal.Node;
import org.jspecify.annotations.Nullable;

/** A handler-safe lock. It may be made at any time, even before {@code gasnet_init}. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_hsl_t {
    private boolean initialised;
    private volatile @Nullable HandlerSafeLock lock;

    /** Whether some thread holds it. Written only by that thread. */
    volatile boolean locked;

    /** Makes a lock that {@code gasnet_hsl_init} has yet to initialise. */
    public gasnet_hsl_t() {}

    gasnet_hsl_t(boolean initialised) {
        this.initialised = initialised;
    }

    synchronized void init(Node node, String call) {
        if (initialised) {
            throw new IllegalStateException(node.message(call, "the lock is initialised already"));
        }
        initialised = true;
    }

    synchronized void destroy(Node node, String call) {
        requireInitialised(node, call);
        if (locked) {
            throw new IllegalStateException(node.message(call, "the lock is held"));
        }
        initialised = false;
        lock = null;
    }

    /** Returns the core's lock, which is made on first use because there may have been no client before. */
    HandlerSafeLock core(Node node, String call) {
        HandlerSafeLock made = lock;
        return made != null ? made : make(node, call);
    }

    private synchronized HandlerSafeLock make(Node node, String call) {
        requireInitialised(node, call);
        HandlerSafeLock made = lock;
        if (made == null) {
            made = node.client().createLock();
            lock = made;
        }
        return made;
    }

    private void requireInitialised(Node node, String call) {
        if (!initialised) {
            throw new IllegalStateException(
                    node.message(call, "the lock has been destroyed, or has not been given to gasnet_hsl_init"));
        }
    }
}
