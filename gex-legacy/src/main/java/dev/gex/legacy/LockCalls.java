package dev.gex.legacy;

import dev.gex.HandlerSafeLock;
import dev.gex.legacy.internal.HeldLocks;
import dev.gex.legacy.internal.Node;

/** No-interrupt sections and handler-safe locks. */
@SuppressWarnings("checkstyle:MethodName")
abstract class LockCalls extends BarrierCalls {
    LockCalls() {}

    /** Does nothing, as in GASNet-EX: no handler ever interrupts a thread. */
    public static void gasnet_hold_interrupts() {}

    /** Does nothing, like {@code gasnet_hold_interrupts}. */
    public static void gasnet_resume_interrupts() {}

    /** Returns a new lock that is initialised already. It may be called before {@code gasnet_init}. */
    public static gasnet_hsl_t GASNET_HSL_INITIALIZER() {
        return new gasnet_hsl_t(true);
    }

    /** Initialises a lock that is new or has been destroyed. */
    public static void gasnet_hsl_init(gasnet_hsl_t hsl) {
        hsl.init(Node.initialised("gasnet_hsl_init"), "gasnet_hsl_init");
    }

    /** Destroys a lock that no thread holds. */
    public static void gasnet_hsl_destroy(gasnet_hsl_t hsl) {
        hsl.destroy(Node.initialised("gasnet_hsl_destroy"), "gasnet_hsl_destroy");
    }

    /** Takes a lock that this thread does not hold, waiting if need be. Its holder may not communicate. */
    public static void gasnet_hsl_lock(gasnet_hsl_t hsl) {
        HandlerSafeLock lock = hsl.core(Node.initialised("gasnet_hsl_lock"), "gasnet_hsl_lock");
        lock.lock();
        taken(hsl, lock);
    }

    /** Takes a lock and returns {@code GASNET_OK}, or returns {@code GASNET_ERR_NOT_READY} if another thread has it. */
    public static int gasnet_hsl_trylock(gasnet_hsl_t hsl) {
        HandlerSafeLock lock = hsl.core(Node.initialised("gasnet_hsl_trylock"), "gasnet_hsl_trylock");
        if (!lock.tryLock()) {
            return Gasnet.GASNET_ERR_NOT_READY;
        }
        taken(hsl, lock);
        return Gasnet.GASNET_OK;
    }

    /** Releases a lock, which must be the last that this thread took. */
    public static void gasnet_hsl_unlock(gasnet_hsl_t hsl) {
        String call = "gasnet_hsl_unlock";
        Node node = Node.initialised(call);
        HandlerSafeLock lock = hsl.core(node, call);
        HeldLocks.ofThisThread().unlocking(node, call, lock);
        hsl.locked = false;
        lock.unlock();
    }

    private static void taken(gasnet_hsl_t hsl, HandlerSafeLock lock) {
        hsl.locked = true;
        HeldLocks.ofThisThread().locked(lock);
    }
}
