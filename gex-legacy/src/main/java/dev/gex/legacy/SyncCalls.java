package dev.gex.legacy;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.legacy.internal.Node;
import org.jspecify.annotations.Nullable;

/**
 * The calls that wait for or test transfers. A null handle counts as {@code GASNET_INVALID_HANDLE}, as a zeroed handle
 * does in C, so a new array need not be filled.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class SyncCalls extends VisCalls {
    SyncCalls() {}

    /** Waits for a handle, which may come from any thread and from either API. */
    public static void gasnet_wait_syncnb(@Nullable Event handle) {
        Node.waiting("gasnet_wait_syncnb");
        orDone(handle).await();
    }

    /** Polls, and returns {@code GASNET_OK} if the handle is complete or else {@code GASNET_ERR_NOT_READY}. */
    public static int gasnet_try_syncnb(@Nullable Event handle) {
        polled("gasnet_try_syncnb");
        return gasnet_try_syncnb_nopoll(handle);
    }

    /** Like {@code gasnet_try_syncnb}, but does not poll. */
    public static int gasnet_try_syncnb_nopoll(@Nullable Event handle) {
        return status(orDone(handle).test());
    }

    /** Waits for the first {@code numhandles} handles, and replaces each with {@code GASNET_INVALID_HANDLE}. */
    public static void gasnet_wait_syncnb_all(@Nullable Event[] handles, int numhandles) {
        checked("gasnet_wait_syncnb_all", handles, numhandles);
        for (int i = 0; i < numhandles; i++) {
            orDone(handles[i]).await();
            handles[i] = Event.done();
        }
    }

    /**
     * Polls, replaces each complete handle with {@code GASNET_INVALID_HANDLE}, and returns {@code GASNET_OK} if all are
     * complete.
     */
    public static int gasnet_try_syncnb_all(@Nullable Event[] handles, int numhandles) {
        checkCount("gasnet_try_syncnb_all", handles, numhandles);
        polled("gasnet_try_syncnb_all");
        return gasnet_try_syncnb_all_nopoll(handles, numhandles);
    }

    /** Like {@code gasnet_try_syncnb_all}, but does not poll. */
    public static int gasnet_try_syncnb_all_nopoll(@Nullable Event[] handles, int numhandles) {
        checkCount("gasnet_try_syncnb_all_nopoll", handles, numhandles);
        invalidateCompleted(handles, numhandles);
        return status(firstValid(handles, numhandles) == numhandles);
    }

    /** Waits until {@code gasnet_try_syncnb_some} would return {@code GASNET_OK}. */
    public static void gasnet_wait_syncnb_some(@Nullable Event[] handles, int numhandles) {
        Client client = checked("gasnet_wait_syncnb_some", handles, numhandles);
        if (firstValid(handles, numhandles) < numhandles) {
            client.pollUntil(() -> invalidateCompleted(handles, numhandles));
        }
    }

    /**
     * Polls, and replaces each complete handle with {@code GASNET_INVALID_HANDLE}. Returns {@code GASNET_OK} if it
     * replaced any, or if all were invalid already.
     */
    public static int gasnet_try_syncnb_some(@Nullable Event[] handles, int numhandles) {
        checkCount("gasnet_try_syncnb_some", handles, numhandles);
        polled("gasnet_try_syncnb_some");
        return gasnet_try_syncnb_some_nopoll(handles, numhandles);
    }

    /** Like {@code gasnet_try_syncnb_some}, but does not poll. */
    public static int gasnet_try_syncnb_some_nopoll(@Nullable Event[] handles, int numhandles) {
        checkCount("gasnet_try_syncnb_some_nopoll", handles, numhandles);
        return status(invalidateCompleted(handles, numhandles) || firstValid(handles, numhandles) == numhandles);
    }

    /** Waits for this thread's implicit gets. */
    public static void gasnet_wait_syncnbi_gets() {
        Node.waiting("gasnet_wait_syncnbi_gets").client().awaitNbi(EventCategory.GET);
    }

    /** Waits for this thread's implicit puts and memsets. */
    public static void gasnet_wait_syncnbi_puts() {
        Node.waiting("gasnet_wait_syncnbi_puts").client().awaitNbi(EventCategory.PUT);
    }

    /** Waits for all of this thread's implicit operations. */
    public static void gasnet_wait_syncnbi_all() {
        Node.waiting("gasnet_wait_syncnbi_all").client().awaitNbi();
    }

    /** Polls, and returns {@code GASNET_OK} if this thread's implicit gets are complete. */
    public static int gasnet_try_syncnbi_gets() {
        return status(polled("gasnet_try_syncnbi_gets").testNbi(EventCategory.GET));
    }

    /** Polls, and returns {@code GASNET_OK} if this thread's implicit puts and memsets are complete. */
    public static int gasnet_try_syncnbi_puts() {
        return status(polled("gasnet_try_syncnbi_puts").testNbi(EventCategory.PUT));
    }

    /** Polls, and returns {@code GASNET_OK} if all of this thread's implicit operations are complete. */
    public static int gasnet_try_syncnbi_all() {
        return status(polled("gasnet_try_syncnbi_all").testNbi());
    }

    /**
     * Begins an access region, which collects this thread's implicit operations. Regions do not nest, and the implicit
     * sync calls are not allowed inside one.
     */
    public static void gasnet_begin_nbi_accessregion() {
        Node.waiting("gasnet_begin_nbi_accessregion").client().beginAccessRegion();
    }

    /** Ends the access region, and returns one handle for all of its operations. */
    public static Event gasnet_end_nbi_accessregion() {
        return Node.waiting("gasnet_end_nbi_accessregion").client().endAccessRegion();
    }

    private static Client polled(String call) {
        Client client = Node.communicating(call).client();
        client.poll();
        return client;
    }

    private static Client checked(String call, @Nullable Event[] handles, int numhandles) {
        checkCount(call, handles, numhandles);
        return Node.waiting(call).client();
    }

    private static void checkCount(String call, @Nullable Event[] handles, int numhandles) {
        if (numhandles != 0) {
            Lists.checkCount(Node.initialised(call), call, "numhandles", numhandles, handles.length);
        }
    }

    /** Replaces the complete handles with the invalid handle, and returns whether any of them was valid. */
    private static boolean invalidateCompleted(@Nullable Event[] handles, int count) {
        boolean any = false;
        for (int i = 0; i < count; i++) {
            Event handle = orDone(handles[i]);
            if (handle.test()) {
                any |= !handle.equals(Event.done());
                handles[i] = Event.done();
            }
        }
        return any;
    }

    private static int firstValid(@Nullable Event[] handles, int count) {
        int i = 0;
        while (i < count && orDone(handles[i]).equals(Event.done())) {
            i++;
        }
        return i;
    }

    private static Event orDone(@Nullable Event handle) {
        return handle == null ? Event.done() : handle;
    }

    private static int status(boolean complete) {
        return complete ? Gasnet.GASNET_OK : Gasnet.GASNET_ERR_NOT_READY;
    }
}
