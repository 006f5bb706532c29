package dev.gex.internal.join;

import dev.gex.GexException;
import dev.gex.internal.join.Roster.Seat;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.setup.SetupMessage;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One process's connection to the {@link Coordinator}, from its request to join through all the generations that it is in. The
 * monitor of the {@link Station} guards it, and is taken before that of a {@link JoinBootstrap}.
 */
final class JoinMember implements Link.Listener {
    /** How long the coordinator has to answer a rank whose time for joining is up. */
    private static final long ANSWER_NANOS = 2_000_000_000;

    /** What is said of a rank whose connection has ended. The end may have come from a firewall, and to this side only. */
    private static final String RESET = "has ended or is cut off";

    final Station station;
    final Coordinator coordinator;

    private final int joinRank;
    private final int firstSize;
    private final long process;

    /** The ranks that this one has given up in this generation. Its client hears of them from the next coordinator. */
    private final Map<Integer, ControlPacket> lost = new LinkedHashMap<>();

    /** The members' processes that this one has seen running on its own host. */
    private final Set<Long> watched = new HashSet<>();

    private volatile List<InetAddress> joinedOver = List.of();
    private @Nullable Link upstream;
    private @Nullable JoinBootstrap session;
    private @Nullable IOException lostBeforeStart;
    private @Nullable RuntimeException endedBeforeStart;
    private int leader;
    private boolean closed;

    /** Says that the running job's coordinator is at another address. */
    static final class Redirection extends IOException {
        private static final long serialVersionUID = 1;

        final InetSocketAddress address;

        Redirection(InetSocketAddress address) {
            super("the job is running, and its coordinator is at " + address);
            this.address = address;
        }
    }

    JoinMember(Station station, int joinRank, int firstSize, long process, Duration timeout) {
        this.station = station;
        this.joinRank = joinRank;
        this.firstSize = firstSize;
        this.process = process;
        this.coordinator = new Coordinator(this, joinRank, firstSize, timeout);
    }

    /** Asks to join, over a new link from the address {@code local}. Needs the monitor. */
    void request(Link link, InetAddress local, int standbyPort) {
        lostBeforeStart = null;
        joinedOver = List.of(local, link.remoteHost());
        upstream = link;
        byte[] seat = new SetupMessage().add(standbyPort).add(process).toBytes();
        link.send(ControlPacket.of(ControlKind.JOIN, joinRank, firstSize, seat));
    }

    /**
     * Returns when a generation with this process has begun. Needs the monitor.
     *
     * @throws IOException after {@code hangUp}, if the link was lost and another may be tried
     */
    JoinBootstrap awaitGeneration(JoinDeadline deadline, Runnable hangUp) throws IOException {
        BooleanSupplier answered = () -> session != null || lostBeforeStart != null;
        if (!await(answered, deadline.nanosLeft())) {
            Objects.requireNonNull(upstream)
                    .send(ControlPacket.of(
                            ControlKind.GIVE_UP, joinRank, 0, deadline.limit().toMillis() + " ms"));
            await(answered, ANSWER_NANOS);
        }
        if (session != null) {
            return session;
        }
        hangUp.run();
        throw Objects.requireNonNullElseGet(
                lostBeforeStart, () -> new EOFException("it accepts connections, but does not answer"));
    }

    /** Waits before another attempt to join, or throws if the job has been given up. */
    void pause(long nanos) {
        synchronized (station) {
            coordinator.follow(null);
            await(() -> false, nanos);
        }
    }

    List<InetAddress> joinedOver() {
        return joinedOver;
    }

    /** Returns the latest generation that this process has entered. Needs the monitor. */
    @Nullable
    JoinBootstrap session() {
        return session;
    }

    void send(ControlPacket packet) {
        synchronized (station) {
            if (upstream != null && session != null && session.ending() == null) {
                upstream.send(
                        packet.kind() == ControlKind.ABORT ? packet.inSession(session.roster.generation()) : packet);
            }
        }
    }

    /** Ends this process's part in the job. */
    void end(RuntimeException cause) {
        synchronized (station) {
            if (session != null) {
                session.end(cause);
            } else if (endedBeforeStart == null) {
                endedBeforeStart = cause;
            }
            coordinator.close();
            station.notifyAll();
        }
    }

    void close() {
        synchronized (station) {
            if (session != null) {
                send(ControlPacket.of(ControlKind.CLOSE, session.rank(), 0).inSession(session.roster.generation()));
                session.detach();
            }
            if (upstream != null) {
                upstream.finish();
            }
            closed = true;
            coordinator.close();
        }
        station.stop();
    }

    @Override
    public void onMessage(Link from, ControlPacket packet) {
        if (packet.kind() == ControlKind.ROSTER) {
            enter(Roster.read(packet.reader(), from.remoteHost()));
        } else if (session != null) {
            onPacket(session, from, packet);
        } else if (packet.kind() == ControlKind.REDIRECT) {
            lostBeforeStart = new Redirection(Roster.readAddress(packet.reader(), from.remoteHost()));
            from.finish();
        } else {
            String who = packet.kind() == ControlKind.REFUSED ? "the coordinator has refused this rank: " : "";
            end(new GexException(who + packet.text(0)));
        }
    }

    @Override
    public void onLost(Link link, IOException cause) {
        if (session == null) {
            lostBeforeStart = cause;
        } else {
            loseLeader(session, removalOf(session.roster, leader, cause));
        }
    }

    /**
     * Returns the word on a rank whose link has been lost. One that was silent has been cut off, even if it has died since.
     * A death proves nothing either if this process was stopped, because the rank may have gone on without it first.
     */
    ControlPacket removalOf(Roster roster, int rank, IOException cause) {
        long other = roster.seats().get(rank).process();
        boolean silent = cause instanceof SocketTimeoutException;
        boolean died = !silent && !station.wasStopped() && watched.contains(other) && station.hasEnded(other);
        String what = died ? "has ended without closing its client" : silent ? "is cut off" : RESET;
        return ControlPacket.of(
                died ? ControlKind.DIED : ControlKind.MISSING,
                ControlPacket.ALL,
                rank,
                what + ": " + cause.getMessage());
    }

    /** Says whether a removed rank may not know, and could see all the members die without seeing who succeeds them. */
    boolean mayBeUnaware(Seat seat, ControlPacket removal) {
        return removal.text(0).startsWith(RESET) && seat.process() != process && watched.contains(seat.process());
    }

    /**
     * Enters a generation. If its coordinator has been lost while it sent the roster, that comes from a member which got it.
     * This rank may have voted on others since, and so goes on missing all that it missed.
     */
    void enter(Roster roster) {
        JoinBootstrap before = session;
        int rank = roster.rankOf(joinRank);
        List<ControlPacket> missed = new ArrayList<>();
        if (before != null) {
            if (roster.generation() != before.roster.generation() + 1
                    || rank < 0
                    || !roster.elders().get(rank)
                    || roster.seats().get(rank).process() != process) {
                String reason = "is not in generation " + roster.generation();
                before.onPacket(ControlPacket.of(ControlKind.EVICTED, ControlPacket.ALL, before.rank(), reason));
                coordinator.close();
                return;
            }
            missed.addAll(lost.values());
            missed.addAll(before.removals());
            lost.clear();
            for (ControlPacket removal : missed) {
                int now = roster.rankOf(
                        before.roster.seats().get(removal.number()).joinRank());
                if (now >= 0 && !roster.seats().get(now).isNew()) {
                    lost.put(now, ControlPacket.of(removal.kind(), ControlPacket.ALL, now, removal.text(0)));
                }
            }
        }
        List<Long> processes = roster.seats().stream().map(Seat::process).toList();
        watched.retainAll(processes);
        processes.stream().filter(station::sees).forEach(watched::add);
        JoinBootstrap current = new JoinBootstrap(this, roster, rank);
        session = current;
        leader = roster.leader();
        coordinator.enter(roster, rank);
        if (!lost.isEmpty()) {
            failOver(current);
        } else if (leader != rank) {
            coordinator.follow(roster.addressOf(leader));
        }
        if (before != null) {
            before.succeededBy(current);
        }
    }

    private void onPacket(JoinBootstrap current, Link from, ControlPacket packet) {
        switch (packet.kind()) {
            case CLOSE -> {
                from.finish();
                if (current.staysConnected()) {
                    loseLeader(
                            current,
                            ControlPacket.of(ControlKind.FAILED, ControlPacket.ALL, leader, "has closed its client"));
                } else {
                    current.detach();
                }
            }
            case EXIT -> {
                from.finish();
                current.onExit(packet.rank(), packet.number());
            }
            default -> current.onPacket(packet);
        }
        if (current.ending() != null) {
            coordinator.close();
        } else if (packet.kind().isRemoval()) {
            coordinator.onRemoval(current.roster.generation(), packet);
            if (packet.number() == leader) {
                failOver(current);
            }
        }
    }

    private void loseLeader(JoinBootstrap current, ControlPacket removal) {
        lost.put(leader, removal);
        if (leader == current.rank()) {
            end(new GexException("this rank has lost its connection to itself: it " + removal.text(0)));
        } else {
            failOver(current);
        }
    }

    /** Goes over to the next in line, and repeats what the old coordinator may have taken with it. */
    private void failOver(JoinBootstrap current) {
        Objects.requireNonNull(upstream).finish();
        int rank = current.rank();
        if (closed || current.ending() != null || current.isGone(rank)) {
            return;
        }
        Roster roster = current.roster;
        leader = roster.succession()
                .filter(other -> !current.isGone(other) && !lost.containsKey(other))
                .findFirst()
                .orElse(rank);
        List<ControlPacket> recap = current.recap(lost.values());
        if (leader == rank && recap.stream().anyMatch(packet -> packet.kind().isRemoval() && packet.number() == rank)) {
            // This rank has just left, so the others must pass it over.
            coordinator.close();
            return;
        }
        try {
            upstream = station.dial(roster.addressOf(leader), this);
        } catch (IOException e) {
            loseLeader(current, removalOf(roster, leader, e));
            return;
        }
        upstream.send(roster.greeting(ControlKind.REJOIN, rank, leader));
        recap.forEach(upstream::send);
        if (leader == rank) {
            coordinator.takeOver(recap);
        } else {
            coordinator.follow(roster.addressOf(leader));
        }
    }

    /** Waits under the monitor before this process is a member, and says whether the condition holds. */
    private boolean await(BooleanSupplier condition, long nanos) {
        long start = System.nanoTime();
        for (long left = nanos; ; left = nanos - (System.nanoTime() - start)) {
            if (endedBeforeStart != null) {
                throw new GexException(
                        "rank %d: Gex.init: %s".formatted(joinRank, endedBeforeStart.getMessage()), endedBeforeStart);
            }
            if (condition.getAsBoolean() || left <= 0) {
                return condition.getAsBoolean();
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(station, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new GexException("rank %d: Gex.init: interrupted".formatted(joinRank), e);
            }
        }
    }
}
