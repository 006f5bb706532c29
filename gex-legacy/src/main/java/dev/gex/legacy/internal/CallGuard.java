package dev.gex.legacy.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Counts the conditions under which some thread's call might have to be rejected, so that the fast path tests a single
 * word. The count includes one until the node has attached, and one for each handler-safe lock that is held.
 */
final class CallGuard {
    private static final VarHandle REASONS;

    /**
     * Read without ordering: a thread sees its own changes, and a stale non-zero value only sends it to the full
     * checks.
     */
    @SuppressWarnings("FieldCanBeFinal") // Changed through its handle.
    private static int reasons = 1;

    static {
        try {
            REASONS = MethodHandles.lookup().findStaticVarHandle(CallGuard.class, "reasons", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("CallGuard.reasons", e);
        }
    }

    private CallGuard() {}

    static boolean isOpen() {
        return reasons == 0;
    }

    static void change(int by) {
        REASONS.getAndAdd(by);
    }
}
