package dev.gex.internal.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What the calling thread may do at the moment. In a handler or a callback, under a handler-safe lock, or with a
 * prepared message, it may not wait, and except in a completion callback it may not send either.
 *
 * <p>Every put, get and send makes these checks. So this is a superclass of {@link ProgressEngine} and not a field of it,
 * which saves them a dependent load.
 */
public abstract sealed class CallRules permits ProgressEngine {
    private static final VarHandle PREPARED;

    static {
        try {
            PREPARED = MethodHandles.lookup().findVarHandle(CallRules.class, "prepared", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    final ClientState state;
    final SafeLocks safeLocks;

    @SuppressWarnings("ThreadLocalUsage") // Per client as well as per thread.
    private final ThreadLocal<boolean[]> preparing = ThreadLocal.withInitial(() -> new boolean[1]);

    private final ThreadMark inHandler = new ThreadMark();

    /**
     * The number of open prepared messages, which spares other calls the thread-local look-up while it is 0. It changes
     * atomically and is read plainly, since a thread only needs to see its own.
     */
    private int prepared;

    CallRules(ClientState state) {
        this.state = state;
        this.safeLocks = new SafeLocks(state);
    }

    public ClientState state() {
        return state;
    }

    public SafeLocks safeLocks() {
        return safeLocks;
    }

    /** Returns the mark of the thread that is in a handler or a callback. It is entered under the dispatch lock. */
    public ThreadMark handlerMark() {
        return inHandler;
    }

    /** Notes that this thread has prepared a message, or has ended it. In between it may not communicate. */
    public void setPreparing(boolean open) {
        preparing.get()[0] = open;
        PREPARED.getAndAdd(this, open ? 1 : -1);
    }

    /** Runs a user's code as if it were a handler: it may not communicate, and if it throws the job fails. */
    public void runCallback(String what, Runnable callback) {
        runRestricted(what, callback, false);
    }

    /** Runs a completion callback, which unlike a handler may start operations that do not wait. */
    public void runContinuation(String what, Runnable callback) {
        runRestricted(what, callback, true);
    }

    /** Says whether this thread is in a handler or a callback, or has a prepared message. */
    public boolean isRestricted() {
        return inHandler.isCurrent() || isPreparing();
    }

    /** Says whether this thread is in a handler or a callback. */
    public boolean isInHandler() {
        return inHandler.isCurrent();
    }

    /** Says whether a handler, callback, task or listener has called {@link System#exit}, and so will never return. */
    public boolean isHeldByExit() {
        return Stream.of(
                        inHandler.occupant(),
                        state.callContext().task.occupant(),
                        state.exitListeners().thread())
                .filter(Objects::nonNull)
                .flatMap(thread -> Stream.of(thread.getStackTrace()))
                .anyMatch(frame -> frame.getClassName().equals(Runtime.class.getName())
                        && frame.getMethodName().equals("exit"));
    }

    /** Says whether {@link #checkUnrestricted} would pass. */
    public boolean isUnrestricted() {
        return !isRestricted() && !safeLocks.anyHeld();
    }

    /** Says whether a thread that has been admitted may wait. In a completion callback it queues its work instead. */
    public boolean mayWait() {
        return !isInHandler();
    }

    /** Throws unless this thread may send, poll and wait now. */
    public void checkCanCommunicate(String operation) {
        checkUnrestricted(operation);
        state.check(operation);
    }

    /**
     * Does {@link #checkCanQueue}. The operation may cause callbacks, so a thread that can wait first does so while the client
     * is {@linkplain ClientState#isOverrun overrun}.
     */
    public void checkCanStart(String operation) {
        checkCanQueue(operation);
        if (isHeldBack()) {
            waits().await(Wait.ANYTHING, () -> !state.isOverrun(), operation);
        }
    }

    /** Says whether {@link #checkCanStart} would wait. */
    public boolean isHeldBack() {
        return state.isOverrun() && isUnrestricted();
    }

    public abstract WaitLoop waits();

    /** Throws unless this thread may start an operation that need not wait, as a completion callback may. */
    public void checkCanQueue(String operation) {
        if (!isUnrestricted() && !mayOnlyStart()) {
            checkUnrestricted(operation);
        }
        state.check(operation);
    }

    /** Throws if this thread is in a handler, or somewhere else that forbids waiting. */
    public void checkUnrestricted(String operation) {
        if (!isUnrestricted()) {
            throw new IllegalStateException(state.message(
                    operation,
                    mayOnlyStart()
                            ? "not allowed in a handler or a callback; a completion callback may only start"
                                    + " operations that do not wait"
                            : "not allowed in a handler or a callback, under a handler-safe lock, or while a message"
                                    + " is prepared"));
        }
    }

    private void runRestricted(String what, Runnable callback, boolean mayStart) {
        boolean nested = inHandler.set(true);
        boolean couldStart = state.callContext().callback.set(mayStart);
        try {
            callback.run();
        } catch (Throwable thrown) {
            state.failJob(what + " threw " + thrown, thrown);
        } finally {
            state.callContext().callback.set(couldStart);
            inHandler.set(nested);
        }
    }

    boolean mayOnlyStart() {
        return state.callContext().callback.isCurrent() && !isPreparing() && !safeLocks.anyHeld();
    }

    private boolean isPreparing() {
        return prepared != 0 && preparing.get()[0];
    }
}
