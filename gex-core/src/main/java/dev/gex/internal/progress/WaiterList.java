package dev.gex.internal.progress;

import org.jspecify.annotations.Nullable;

/** Sleeping threads in the order in which they came. The nodes are the waiters' own, so that sleeping allocates nothing. */
final class WaiterList {
    private @Nullable Node first;
    private @Nullable Node last;
    private int size;

    /** A waiter's place in one list at a time. */
    static final class Node {
        private final Waiter waiter;
        private @Nullable WaiterList list;
        private @Nullable Node previous;
        private @Nullable Node next;

        Node(Waiter waiter) {
            this.waiter = waiter;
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
    Waiter first() {
        return first == null ? null : first.waiter;
    }

    @Nullable
    Waiter last() {
        return last == null ? null : last.waiter;
    }

    /** Returns the first whose condition holds. The list must be one whose conditions any thread may test. */
    @Nullable
    Waiter firstReady() {
        Node node = first;
        while (node != null && !node.waiter.condition.getAsBoolean()) {
            node = node.next;
        }
        return node == null ? null : node.waiter;
    }

    int size() {
        return size;
    }
}
