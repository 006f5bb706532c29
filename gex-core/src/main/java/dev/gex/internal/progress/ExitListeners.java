package dev.gex.internal.progress;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The user's listeners for another rank's {@code exit}. */
public final class ExitListeners {
    private final ClientState clientState;
    private final List<IntConsumer> listeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable Thread telling;

    /** Unwinds a listener that has called {@code exit}. */
    private static final class Done extends Error {
        private static final long serialVersionUID = 1;

        Done() {
            super("exit ends this listener", null, false, false);
        }
    }

    ExitListeners(ClientState clientState) {
        this.clientState = clientState;
    }

    public void add(IntConsumer listener) {
        listeners.add(listener);
    }

    /** Ends the listener that this thread is in, if any. The job is ending already, and waits for the thread. */
    public void leaveIfInside() {
        if (telling == Thread.currentThread()) {
            throw new Done();
        }
    }

    /** Returns the thread that is running a listener, if any. */
    @Nullable
    Thread thread() {
        return telling;
    }

    void tell(int status) {
        telling = Thread.currentThread();
        try {
            listeners.forEach(listener -> tell(listener, status));
        } finally {
            telling = null;
        }
    }

    private void tell(IntConsumer listener, int status) {
        try {
            listener.accept(status);
        } catch (Done done) {
            // In GASNet, a SIGQUIT handler ends by calling exit.
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(ExitListeners.class).warn(clientState.message("exit", "a listener threw"), e);
        }
    }
}
