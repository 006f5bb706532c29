package dev.gex.internal.join;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** The connections between {@link SimulatedProcess}es. Each keeps its order, and a seed decides all else. */
final class SimulatedNetwork {
    final List<SimulatedProcess> processes = new ArrayList<>();

    /** The process that has last sent a roster of a later generation than the first. */
    SimulatedProcess rosterSender;

    /** A process that the others have lost, and that does not know yet. */
    SimulatedProcess unaware;

    private final SplittableRandom random;
    private final List<End> ends = new ArrayList<>();
    private Predicate<SimulatedProcess> side = process -> true;

    SimulatedNetwork(SplittableRandom random) {
        this.random = random;
    }

    End dial(SimulatedProcess from, InetSocketAddress address, Link.Listener listener) {
        SimulatedProcess to = processes.stream()
                .filter(process -> process.address.equals(address.getAddress()))
                .findFirst()
                .orElseThrow();
        End near = new End(from, listener);
        End far = new End(to, to.member.coordinator);
        near.other = far;
        far.other = near;
        if (!to.isListening || side.test(from) != side.test(to)) {
            far.isOpen = false;
            near.arriving.add(to.isListening ? anyCause() : new ConnectException("Connection refused"));
        }
        ends.addAll(List.of(near, far));
        return near;
    }

    /** Returns the deliveries that can happen next. */
    List<Runnable> deliveries() {
        ends.removeIf(end -> !end.isOpen);
        return ends.stream()
                .filter(end -> !end.arriving.isEmpty() && !end.owner.isStopped)
                .<Runnable>map(end -> end::deliver)
                .toList();
    }

    /** Parts the processes that match from the rest. A firewall or a proxy can make that look like anything. */
    void split(Predicate<SimulatedProcess> one) {
        side = one;
        ends.stream()
                .filter(end -> one.test(end.owner) != one.test(end.other.owner))
                .forEach(end -> end.cut(anyCause()));
    }

    /** Breaks one connection, if there is any between two processes. */
    void resetOne() {
        List<End> open =
                ends.stream().filter(end -> end.owner != end.other.owner).toList();
        if (!open.isEmpty()) {
            End end = open.get(random.nextInt(open.size()));
            List.of(end, end.other).forEach(each -> each.cut(anyCause()));
        }
    }

    /** Ends a process's connections at their other ends only. It hears nothing more on one until the process there dies. */
    void loseUnnoticed(SimulatedProcess lost, IOException cause) {
        unaware = lost;
        side = process -> process != lost;
        for (End end : ends) {
            if (end.owner == lost && end.other.owner != lost) {
                end.isDeaf = true;
                end.other.cut(cause);
            }
        }
    }

    /** Closes the connections of a process that has died, perhaps before it had sent all. */
    void drop(SimulatedProcess dead) {
        for (End end : ends) {
            if (end.owner == dead) {
                end.isOpen = false;
                end.other.cut(random.nextBoolean() ? new EOFException() : new SocketException("Connection reset"));
            } else if (end.isDeaf && end.other.owner == dead) {
                end.cut(new SocketException("Connection reset"));
            }
        }
    }

    private IOException anyCause() {
        return List.of(
                        new EOFException(),
                        new SocketException("Connection reset"),
                        new ConnectException("Connection refused"),
                        new SocketTimeoutException())
                .get(random.nextInt(4));
    }

    final class End extends Link {
        boolean isOpen = true;

        private final SimulatedProcess owner;
        private final Listener listener;

        /** Packets, and last the cause of the connection's end. */
        private final Deque<Object> arriving = new ArrayDeque<>();

        private End other;
        private boolean isDeaf;

        private End(SimulatedProcess owner, Listener listener) {
            this.owner = owner;
            this.listener = listener;
        }

        @Override
        InetAddress remoteHost() {
            return other.owner.address;
        }

        @Override
        void send(ControlPacket message) {
            if (isOpen) {
                other.accept(message);
                if (message.kind() == ControlKind.ROSTER && owner.member.session() != null) {
                    rosterSender = owner;
                }
            }
        }

        @Override
        void finish() {
            if (isOpen) {
                isOpen = false;
                other.accept(new EOFException());
            }
        }

        private void accept(Object item) {
            if (isOpen && !isDeaf && !(arriving.peekLast() instanceof IOException)) {
                arriving.add(item);
            }
        }

        private void cut(IOException cause) {
            if (!(arriving.peekLast() instanceof IOException)) {
                for (int lost = random.nextInt(arriving.size() + 1); lost > 0; lost--) {
                    arriving.removeLast();
                }
                arriving.add(cause);
            }
        }

        private void deliver() {
            Object item = arriving.remove();
            synchronized (owner) {
                if (item instanceof ControlPacket packet) {
                    listener.onMessage(this, packet);
                    owner.onDelivered(listener, packet);
                } else {
                    listener.onLost(this, (IOException) item);
                    finish();
                }
            }
        }
    }
}
