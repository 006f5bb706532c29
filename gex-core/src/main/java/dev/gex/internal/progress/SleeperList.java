package dev.gex.internal.progress;

import dev.gex.internal.progress.Waiters.Sleeper;
import org.jspecify.annotations.Nullable;

/** Sleepers in the order in which they came. The nodes are the sleepers' own, so that sleeping allocates nothing. */
final class SleeperList {
    private @Nullable Node first;
    private @Nullable Node last;
    private int size;

    /** A sleeper's place in one list at a time. */
    static final class Node {
        private final Sleeper sleeper;
        private @Nullable SleeperList list;
        private @Nullable Node previous;
        private @Nullable Node next;

        Node(Sleeper sleeper) {
            this.sleeper = sleeper;
        }

        /** Leaves its list, if it is in one. */
        void unlink() {
            if (list == null) {
                return;
            }
            if (previous == null) {
                list.first = next;
            } else {
                previous.next = next;
            }
            if (next == null) {
                list.last = previous;
            } else {
                next.previous = previous;
            }
            list.size--;
            list = null;
            previous = null;
            next = null;
        }
    }

    void add(Node node) {
        node.list = this;
        node.previous = last;
        if (last == null) {
            first = node;
        } else {
            last.next = node;
        }
        last = node;
        size++;
    }

    @Nullable
    Sleeper first() {
        return first == null ? null : first.sleeper;
    }

    int size() {
        return size;
    }
}
