package dev.gex.legacy;

import dev.gex.legacy.internal.Initialisation;
import dev.gex.legacy.internal.Node;
import java.util.Objects;
import java.util.function.IntConsumer;

/** {@code gasnet_exit}, and the listeners that stand in for SIGQUIT handlers. */
final class Exit {
    private static final ThreadLocal<Boolean> IN_LISTENER = ThreadLocal.withInitial(() -> false);

    /** Takes a listener that has called {@code gasnet_exit} back to where it was called from. */
    private static final class ListenerDone extends Error {
        private static final long serialVersionUID = 1;

        ListenerDone() {
            super("gasnet_exit ends this listener", null, false, false);
        }
    }

    private Exit() {}

    static void endJob(int status) {
        System.out.flush();
        System.err.flush();
        if (IN_LISTENER.get()) {
            // The job is ending already, and the launcher waits for this thread before it ends the processes.
            throw new ListenerDone();
        }
        Node node = Initialisation.node();
        if (node == null) {
            System.exit(status);
        } else {
            node.client().exit(status);
        }
    }

    static void listen(Node node, IntConsumer listener) {
        Objects.requireNonNull(listener, "listener");
        node.client().onExit(code -> {
            IN_LISTENER.set(true);
            try {
                listener.accept(code);
            } catch (ListenerDone done) {
                // That is how the specification has a SIGQUIT handler end.
            } finally {
                IN_LISTENER.remove();
            }
        });
    }
}
