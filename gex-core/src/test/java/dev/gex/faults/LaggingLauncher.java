package dev.gex.faults;

import static dev.gex.internal.membership.ControlPacket.ALL;

import dev.gex.GexException;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.membership.MemberSession;
import dev.gex.internal.membership.Membership;
import dev.gex.internal.membership.Quorum;
import dev.gex.spi.Bootstrap;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Connects thread ranks to a real {@link Membership}, by lines that keep their order but lag. In a launched job the
 * membership outlives every rank. In a joined job it goes with the lowest rank, and takes with it some of what is on the
 * lines. Everything but the ranks' own calls runs on one thread.
 */
final class LaggingLauncher implements AutoCloseable {
    private static final int LONGEST_LAG_MICROS = 3000;

    private final boolean joined;
    private final SplittableRandom random;
    private final Consumer<Throwable> onAbort;
    private final List<Connection> connections;
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());
    private final Set<Integer> evicted = ConcurrentHashMap.newKeySet();

    /** The ranks that have crashed or closed. */
    private final BitSet ended = new BitSet();

    private final BitSet formerLeaders = new BitSet();
    private Membership membership;
    private int leader;
    private boolean isLeaderGone;

    LaggingLauncher(int size, boolean joined, SplittableRandom random, Consumer<Throwable> onAbort) {
        this.joined = joined;
        this.random = random;
        this.onAbort = onAbort;
        this.connections = IntStream.range(0, size)
                .mapToObj(rank -> new Connection(rank, size))
                .toList();
        this.membership = newMembership();
        connections.forEach(connection -> connection.connectedTo = membership);
    }

    Bootstrap connect(int rank) {
        return connections.get(rank);
    }

    /** Runs an action after a random lag. */
    synchronized void soon(Runnable action) {
        after(random.nextInt(LONGEST_LAG_MICROS), action);
    }

    /** Has a rank die. Its thread cannot, so that is told to stop. */
    void crash(int rank) {
        soon(() -> {
            evicted.add(rank);
            connections.get(rank).onPacket(ControlPacket.of(ControlKind.EVICTED, ALL, rank, "has crashed"));
            if (joined && rank == leader) {
                connections.forEach(Connection::loseNews);
            }
            end(rank);
        });
    }

    boolean hasEvicted(int rank) {
        return evicted.contains(rank);
    }

    /** Frees the ranks of a job that has gone wrong. */
    void failJob(RuntimeException cause) {
        connections.forEach(connection -> connection.end(cause));
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    private void after(int micros, Runnable action) {
        timer.schedule(
                () -> {
                    try {
                        action.run();
                        while (isLeaderGone) {
                            failOver();
                        }
                    } catch (RuntimeException | Error e) {
                        onAbort.accept(e);
                    }
                },
                micros,
                TimeUnit.MICROSECONDS);
    }

    private Membership newMembership() {
        return new Membership(
                connections.size(),
                joined ? new Quorum(connections.size(), new BitSet(), () -> Quorum.Stage.ALL) : null,
                this::broadcast);
    }

    private void broadcast(ControlPacket packet) {
        if (!isLeaderGone) {
            connections.stream()
                    .filter(connection -> connection.connectedTo == membership)
                    .forEach(connection -> connection.tell(packet));
            isLeaderGone = joined && packet.kind().isRemoval() && packet.number() == leader;
        }
    }

    private void handle(ControlPacket packet) {
        Membership current = membership;
        current.handle(packet);
        long deadline = current.deadline();
        if (deadline != Membership.NEVER) {
            soon(() -> {
                if (current == membership) {
                    current.advanceTo(current.deadline() == Membership.NEVER ? deadline : current.deadline());
                }
            });
        }
    }

    private void end(int rank) {
        ended.set(rank);
        if (joined && rank == leader) {
            isLeaderGone = true;
        } else {
            handle(ControlPacket.of(ControlKind.FAILED, ALL, rank, "has ended"));
        }
    }

    private void failOver() {
        formerLeaders.set(leader);
        formerLeaders.or(ended);
        leader = formerLeaders.nextClearBit(0);
        isLeaderGone = false;
        Membership next = newMembership();
        membership = next;
        // The others find out by probing, and a former leader that still runs stays away.
        soon(() -> formerLeaders.stream()
                .filter(rank -> rank < connections.size())
                .forEach(rank -> handle(ControlPacket.of(ControlKind.FAILED, ALL, rank, "has ended"))));
        connections.stream()
                .filter(connection -> !formerLeaders.get(connection.rank()))
                .forEach(connection -> connection.down.add(false, () -> connection.rejoin(next)));
    }

    /** Delivers in order, each item after a lag. */
    private final class Line {
        final Queue<Runnable> items = new ConcurrentLinkedQueue<>();

        void add(boolean atOnce, Runnable item) {
            items.add(item);
            if (atOnce) {
                after(0, () -> items.remove().run());
            } else {
                soon(() -> items.remove().run());
            }
        }
    }

    private final class Connection extends MemberSession {
        final Line up = new Line();
        final Line down = new Line();
        volatile Membership sendsTo;
        Membership connectedTo;
        private long told;
        private long lostFrom = Long.MAX_VALUE;
        private long lostUpTo;

        Connection(int rank, int size) {
            super(rank, size, 0);
        }

        void tell(ControlPacket packet) {
            boolean isStartUp = packet.kind() == ControlKind.GATHER;
            long number = told++;
            down.add(isStartUp, () -> {
                if (!ended.get(rank()) && (isStartUp || number < lostFrom || number >= lostUpTo)) {
                    if (packet.kind() == ControlKind.ABORT) {
                        evicted.add(rank());
                    } else if (packet.kind().isRemoval() && !packet.text(0).equals("has ended")) {
                        evicted.add(packet.number());
                    }
                    onPacket(packet);
                }
            });
        }

        /** Drops the last few of the packets that are on their way to this rank. */
        void loseNews() {
            synchronized (LaggingLauncher.this) {
                lostFrom = Math.min(lostUpTo > 0 ? lostFrom : told, told - random.nextInt(3));
            }
            lostUpTo = told;
        }

        void rejoin(Membership next) {
            synchronized (up) {
                sendsTo = next;
                up.add(false, () -> {
                    if (next == membership) {
                        connectedTo = next;
                        next.recap().forEach(this::tell);
                    }
                });
                recap(List.of()).forEach(this::transmit);
            }
        }

        @Override
        protected void transmit(ControlPacket packet) {
            synchronized (up) {
                boolean isFirst = sendsTo == null;
                Membership target = sendsTo;
                up.add(packet.kind() == ControlKind.GATHER, () -> {
                    boolean arrives = isFirst ? formerLeaders.isEmpty() : target == membership;
                    if (arrives && !ended.get(rank())) {
                        handle(packet);
                    }
                });
            }
        }

        @Override
        public Runnable delayExit(Runnable wait) {
            throw new IllegalStateException("a close that returned early would hide a hang");
        }

        @Override
        public void exit(int status) {
            throw new GexException("no schedule calls exit");
        }

        @Override
        public void abort(RuntimeException cause) {
            onAbort.accept(cause);
        }

        @Override
        public void close() {
            detach();
            send(ControlPacket.of(ControlKind.CLOSE, rank(), 0));
            up.add(false, () -> LaggingLauncher.this.end(rank()));
        }
    }
}
