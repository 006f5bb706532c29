package dev.gex.internal.progress;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntConsumer;

/** Tells listeners of each failed peer once, in the order of the failures. Used under the dispatch lock. */
final class FailureListeners {
    private final FailedPeers failed;
    private final List<IntConsumer> listeners = new CopyOnWriteArrayList<>();
    private int announced;

    FailureListeners(FailedPeers failed) {
        this.failed = failed;
    }

    void add(IntConsumer listener) {
        listeners.add(listener);
    }

    void clear() {
        listeners.clear();
    }

    /** Announces the failures that are new, and returns how many there were. */
    int announce() {
        int before = announced;
        while (announced < failed.size()) {
            int peer = failed.get(announced++);
            listeners.forEach(listener -> listener.accept(peer));
        }
        return announced - before;
    }
}
