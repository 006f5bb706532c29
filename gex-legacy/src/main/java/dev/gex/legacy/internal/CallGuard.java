package dev.gex.legacy.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Counts the reasons for which some thread might be refused a call, so that the usual call tests one word. There is
 * one until the node has attached, and one for each handler-safe lock that is held.
 */
final class CallGuard {
    private static final VarHandle REASONS;

    /** Read plainly: a thread sees its own changes, and a stale 1 only sends it to the full checks. */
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
