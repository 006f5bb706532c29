package dev.gex.legacy;

import dev.gex.HandlerSafeLock;
import dev.gex.legacy.internal.Node;
import dev.gex.legacy.internal.Sections;

/** No-interrupt sections and handler-safe locks. */
@SuppressWarnings("checkstyle:MethodName")
abstract class LockCalls extends BarrierCalls {
    LockCalls() {}

    /**
     * Begins a section in which no handler runs on this thread, and in which a call that sends a request, polls or
     * waits throws. Sections do not nest. It is ignored in a handler and under a handler-safe lock.
     */
    public static void gasnet_hold_interrupts() {
        Sections.ofThisThread().hold(Node.attached("gasnet_hold_interrupts"), "gasnet_hold_interrupts", true);
    }

    /** Ends this thread's no-interrupt section. It is ignored in a handler and under a handler-safe lock. */
    public static void gasnet_resume_interrupts() {
        Sections.ofThisThread().hold(Node.attached("gasnet_resume_interrupts"), "gasnet_resume_interrupts", false);
    }

    /** Returns a new lock that is initialised already. It may be called before {@code gasnet_init}. */
    public static gasnet_hsl_t GASNET_HSL_INITIALIZER() {
        return new gasnet_hsl_t(true);
    }

    /** Initialises a lock that is new or has been destroyed. */
    public static void gasnet_hsl_init(gasnet_hsl_t hsl) {
        hsl.init(Node.attached("gasnet_hsl_init"), "gasnet_hsl_init");
    }

    /** Ends the use of a lock that no thread holds. */
    public static void gasnet_hsl_destroy(gasnet_hsl_t hsl) {
        hsl.destroy(Node.attached("gasnet_hsl_destroy"), "gasnet_hsl_destroy");
    }

    /** Takes a lock that this thread does not hold, waiting if need be. That begins a no-interrupt section. */
    public static void gasnet_hsl_lock(gasnet_hsl_t hsl) {
        HandlerSafeLock lock = hsl.core(Node.attached("gasnet_hsl_lock"), "gasnet_hsl_lock");
        lock.lock();
        taken(hsl, lock);
    }

    /** Takes a lock and returns {@code GASNET_OK}, or returns {@code GASNET_ERR_NOT_READY} if another thread has it. */
    public static int gasnet_hsl_trylock(gasnet_hsl_t hsl) {
        HandlerSafeLock lock = hsl.core(Node.attached("gasnet_hsl_trylock"), "gasnet_hsl_trylock");
        if (!lock.tryLock()) {
            return Gasnet.GASNET_ERR_NOT_READY;
        }
        taken(hsl, lock);
        return Gasnet.GASNET_OK;
    }

    /** Releases a lock, which must be the last that this thread took. */
    public static void gasnet_hsl_unlock(gasnet_hsl_t hsl) {
        String call = "gasnet_hsl_unlock";
        Node node = Node.attached(call);
        HandlerSafeLock lock = hsl.core(node, call);
        Sections.ofThisThread().unlocking(node, call, lock);
        hsl.locked = false;
        lock.unlock();
    }

    private static void taken(gasnet_hsl_t hsl, HandlerSafeLock lock) {
        hsl.locked = true;
        Sections.ofThisThread().locked(lock);
    }
}
