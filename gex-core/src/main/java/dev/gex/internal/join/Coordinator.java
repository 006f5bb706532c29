package dev.gex.internal.join;

import static dev.gex.internal.membership.ControlPacket.ALL;

import dev.gex.internal.join.Lobby.Waiter;
import dev.gex.internal.join.Roster.Seat;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.membership.Membership;
import dev.gex.internal.membership.Quorum;
import dev.gex.internal.setup.SetupMessage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers the connections that other processes make to this one. In the rank that leads, it connects the members to their
 * {@link Membership}, keeps the {@link Lobby} and begins each generation. In the others it sends newcomers on to the leader,
 * and holds the connections of ranks that expect this one to take over. Used under the monitor of the {@link Station}.
 */
final class Coordinator implements Link.Listener {
    /** The fence at which members wait for the next generation. */
    static final int LAST_FENCE = Integer.MAX_VALUE;

    /** A new rank 0 may belong to a job that is running with another size, and gives it this long to say so. */
    private static final long INVITATION_NANOS = 1_000_000_000;

    /** How far this process has got in starting its generation. */
    volatile Quorum.Stage stage = Quorum.Stage.ELDERS;

    private final JoinMember self;
    private final int joinRank;
    private final int firstSize;
    private final long timeout;
    private final Lobby lobby = new Lobby();
    private final Map<Integer, Link> members = new HashMap<>();

    /** What has happened on the links of members that wait for this rank to take over, or to reach their generation. */
    private final Map<Link, List<Runnable>> held = new LinkedHashMap<>();

    /** The leader's word on each rank that is gone. Such a rank may not know, and come here long afterwards. */
    private final Map<Integer, ControlPacket> removals = new HashMap<>();

    /**
     * The dropped ranks that {@linkplain JoinMember#mayBeUnaware may not know}. If all the members died, one would go on
     * beside any newcomers. So those wait until it has ended, has come again, or must have found its connections silent.
     */
    private final List<Dropped> unaware = new ArrayList<>();

    private record Dropped(Seat seat, long at) {}

    /** The ranks to which a probe is on its way. */
    private final BitSet probed = new BitSet();

    private @Nullable Roster roster;
    private @Nullable Membership membership;
    private @Nullable InetSocketAddress leaderAddress;

    /** The waiters of which the members have been told. A new leader starts with a list that is never right. */
    private List<Integer> announced = List.of();

    private int ownRank = -1;
    private boolean generationIsOver;
    private boolean resigned;
    private long now;
    private long ledSince;

    Coordinator(JoinMember self, int joinRank, int firstSize, Duration timeout) {
        this.self = self;
        this.joinRank = joinRank;
        this.firstSize = firstSize;
        this.timeout = timeout.toNanos();
    }

    /** Notes the generation that this rank has entered. */
    void enter(Roster next, int rank) {
        if (roster == null || roster.generation() < next.generation()) {
            // This rank has taken over in a generation that turns out to be past.
            members.values().forEach(member -> member.finishWith(next.toPacket()));
            membership = null;
            open(next, rank);
            replayHeld();
        }
    }

    /** Sends newcomers to another coordinator from now on, or with null to none. */
    void follow(@Nullable InetSocketAddress leader) {
        leaderAddress = leader;
        if (leader != null) {
            lobby.dismiss(addressPacket(ControlKind.REDIRECT, leader));
        }
    }

    /** Takes over from a coordinator that has gone. {@code recap} is what this rank has to tell its successor. */
    void takeOver(List<ControlPacket> recap) {
        Membership session = lead(Objects.requireNonNull(roster));
        recap.stream()
                .filter(packet -> packet.kind().isRemoval() || packet.kind() == ControlKind.RETIRING)
                .forEach(session::handle);
        replayHeld();
        probeAbsent();
        proceed();
    }

    /** Passes the leader's word on a rank to that rank, if it is waiting here for this one to take over. */
    void onRemoval(int generation, ControlPacket removal) {
        // A leader begins the next generation before it has heard its own last words, whose numbers then mean other
        // ranks.
        if (generation == Objects.requireNonNull(roster).generation()) {
            removals.put(removal.number(), removal);
            noteIfUnaware(removal);
            replayHeld();
        }
    }

    /** Takes no more connections. Unless this rank leads, and so has last words to pass on, it lets go of those it has. */
    void close() {
        self.station.stopListening();
        lobby.dismiss();
        if (membership == null || !members.containsKey(ownRank)) {
            resign();
        }
        replayHeld();
    }

    boolean leads() {
        return membership != null && !membership.hasEnded() && !resigned;
    }

    /** Says whether a member or a waiter is a rank 0 that listens on the job's port. */
    boolean hasDoorkeeper(int port) {
        return Stream.concat(
                        living().mapToObj(this::seatOf),
                        lobby.waiters().stream().map(Waiter::seat))
                .anyMatch(seat -> seat.joinRank() == 0 && seat.address().getPort() == port);
    }

    ControlPacket invitation() {
        return addressPacket(ControlKind.INVITE, seatOf(ownRank).address());
    }

    @Override
    public void onMessage(Link from, ControlPacket packet) {
        if (held.containsKey(from)) {
            held.get(from).add(() -> onMessage(from, packet));
        } else if (from.rank >= 0) {
            fromMember(from, packet);
        } else if (resigned || (membership != null && membership.hasEnded() && packet.kind() != ControlKind.REJOIN)) {
            // A newcomer tries again, and finds the next job at this address.
            from.finish();
        } else {
            fromOutsider(from, packet);
        }
        proceed();
    }

    @Override
    public void onLost(Link link, IOException cause) {
        lobby.remove(link);
        if (held.containsKey(link)) {
            held.get(link).add(() -> onLost(link, cause));
        } else if (members.remove(link.rank, link) && roster != null && membership != null) {
            ControlPacket removal = self.removalOf(roster, link.rank, cause);
            // A rank that was only stopped finds this when it wakes.
            link.finishWith(removal);
            membership.handle(removal);
            if (link.rank == ownRank) {
                resign();
            }
        }
        proceed();
    }

    void onTick(long elapsed) {
        now += elapsed;
        if (membership != null && leads()) {
            membership.advanceTo(now);
            probeAbsent();
            proceed();
        }
    }

    private void fromMember(Link from, ControlPacket packet) {
        if (roster == null || membership == null || packet.session() != roster.generation()) {
            return;
        }
        membership.handle(packet);
        if (packet.kind() == ControlKind.CLOSE && from.rank == ownRank) {
            members.values().forEach(member -> member.send(packet));
            resign();
        }
    }

    private void fromOutsider(Link from, ControlPacket packet) {
        switch (packet.kind()) {
            case JOIN -> onJoin(from, packet);
            case REJOIN, PROBE -> onRejoin(from, packet);
            case GIVE_UP -> onGiveUp(from, packet);
            case INVITE -> {
                if (roster == null) {
                    follow(Roster.readAddress(packet.reader(), from.remoteHost()));
                }
                from.finish();
            }
            default -> from.refuse("it has sent " + packet.kind() + " out of turn");
        }
    }

    private void onJoin(Link from, ControlPacket join) {
        if (leaderAddress != null) {
            from.finishWith(addressPacket(ControlKind.REDIRECT, leaderAddress));
        } else if (membership != null) {
            lobby.add(from, join);
        } else if (roster != null || joinRank != 0 || (join.number() != firstSize && mayYetBeInvited(join.rank()))) {
            from.finish();
        } else if (join.number() != firstSize) {
            from.refuse("its GEX_JOIN_SIZE is %d, but that of rank 0 is %d".formatted(join.number(), firstSize));
        } else if (join.rank() == 0 && lobby.has(0)) {
            from.refuse("another rank 0 listens at that address");
        } else {
            lobby.add(from, join);
            if (lobby.waiters().size() == firstSize) {
                begin(JoinSetup.newSecret(), 0, new TreeMap<>());
            }
        }
    }

    /** A rank beyond this one's size is just what a job that grows sends, so a slow invitation must not turn it away. */
    private boolean mayYetBeInvited(int askingRank) {
        return now < INVITATION_NANOS || (askingRank >= firstSize && now < timeout);
    }

    private void onGiveUp(Link from, ControlPacket request) {
        if (roster == null) {
            lobby.giveUp(firstSize, request);
            resign();
        } else {
            lobby.remove(from);
            from.refuse("the job is running, and %s in %s (GEX_JOIN_TIMEOUT)"
                    .formatted(
                            taken().get(request.rank())
                                    ? "the member with GEX_JOIN_RANK=%d has not gone".formatted(request.rank())
                                    : "its members have not called regroup",
                            request.text(0)));
        }
    }

    /** Answers a {@code REJOIN} or a {@code PROBE}. Hanging up tells the sender that the rank which it looks for is not here. */
    private void onRejoin(Link from, ControlPacket packet) {
        if (roster == null || !roster.job().equals(packet.text(0))) {
            from.finish();
            return;
        }
        int ahead = roster.generation() - packet.session();
        if (ahead > 0) {
            from.finishWith(roster.toPacket());
        } else if (ahead == 0 && (packet.number() != ownRank || !roster.author().equals(packet.text(1)))) {
            from.finish();
        } else if (ahead == 0 && removals.containsKey(packet.rank())) {
            from.finishWith(removals.get(packet.rank()));
        } else if (packet.kind() == ControlKind.PROBE) {
            from.finishWith(ControlPacket.of(ControlKind.PONG, ownRank, 0));
        } else if (ahead < 0 && membership != null && membership.hasEnded()) {
            from.finish();
        } else if (ahead < 0 || membership == null) {
            held.put(from, new ArrayList<>(List.of(() -> onMessage(from, packet))));
        } else {
            from.rank = packet.rank();
            members.put(from.rank, from);
            membership.recap().forEach(from::send);
            from.send(waitingPacket());
        }
    }

    /** Looks again at the links that are held. Those that must still wait are held again. */
    private void replayHeld() {
        List<Runnable> events = held.values().stream().flatMap(List::stream).toList();
        held.clear();
        events.forEach(Runnable::run);
    }

    private void open(Roster next, int rank) {
        roster = next;
        ownRank = rank;
        stage = Quorum.Stage.ELDERS;
        members.clear();
        removals.clear();
        next.seats().forEach(member -> unaware.removeIf(lost -> lost.seat().process() == member.process()));
    }

    private Membership lead(Roster led) {
        leaderAddress = null;
        ledSince = now;
        announced = List.of(ALL);
        probed.clear();
        membership = new Membership(led.size(), new Quorum(led.size(), led.elders(), () -> stage), this::broadcast);
        membership.advanceTo(now);
        return membership;
    }

    private void broadcast(ControlPacket packet) {
        members.values().forEach(member -> member.send(packet));
        generationIsOver |= packet.kind() == ControlKind.FENCE && packet.number() == LAST_FENCE;
        if (packet.kind().isRemoval()) {
            noteIfUnaware(packet);
            Link removed = members.remove(packet.number());
            if (removed != null) {
                removed.finish();
            }
            if (packet.number() == ownRank) {
                resign();
            }
        }
    }

    private void noteIfUnaware(ControlPacket removal) {
        Seat seat = seatOf(removal.number());
        if (self.mayBeUnaware(seat, removal)) {
            unaware.add(new Dropped(seat, now));
        }
    }

    /** The rank may wait out the time-out twice: on its coordinator, and then on the next in line. */
    private boolean isAware(Seat seat, long lostAt) {
        return (timeout > 0 && (now - lostAt) / 2 > timeout)
                || lobby.holds(seat)
                || self.station.hasEnded(seat.process());
    }

    /** Acts on what the last event has changed. */
    private void proceed() {
        if (roster == null || !leads()) {
            return;
        }
        unaware.removeIf(lost -> isAware(lost.seat(), lost.at()));
        if (generationIsOver) {
            generationIsOver = false;
            SortedMap<Integer, Waiter> survivors = new TreeMap<>();
            living().forEach(rank -> {
                Seat old = seatOf(rank);
                Seat seat = new Seat(old.joinRank(), false, old.address(), old.process());
                survivors.put(seat.joinRank(), new Waiter(seat, Objects.requireNonNull(members.remove(rank))));
            });
            members.values().forEach(Link::finish);
            begin(roster.job(), roster.generation() + 1, survivors);
        }
        List<Integer> waiting =
                admissible().map(waiter -> waiter.seat().joinRank()).toList();
        if (!waiting.equals(announced)) {
            announced = waiting;
            broadcast(waitingPacket());
        }
    }

    /** Begins a generation of {@code all}, by join rank, and of the waiters whose ranks are free. */
    private void begin(String job, int generation, SortedMap<Integer, Waiter> all) {
        if (unaware.isEmpty()) {
            lobby.waiters().removeIf(waiter -> all.putIfAbsent(waiter.seat().joinRank(), waiter) == null);
        }
        int rank = all.headMap(joinRank).size();
        Roster next = new Roster(
                job, generation, rank, all.values().stream().map(Waiter::seat).toList());
        open(next, rank);
        lead(next);
        ControlPacket news = next.toPacket();
        for (Waiter each : all.values()) {
            Link member = each.connection();
            member.rank = members.size();
            members.put(member.rank, member);
            member.send(news);
        }
        replayHeld();
    }

    /** A rank that has not come over to a new coordinator may have ended, be cut off, be a generation ahead, or only be slow. */
    private void probeAbsent() {
        for (int rank : living().filter(other -> other != ownRank && !members.containsKey(other))
                .toArray()) {
            Probe probe = new Probe(Objects.requireNonNull(roster), rank);
            if (timeout > 0 && now - ledSince > timeout) {
                probe.fail(new SocketTimeoutException("it has not come to the new coordinator (GEX_PEER_TIMEOUT)"));
            } else if (!probed.get(rank)) {
                probe.send();
            }
        }
    }

    private final class Probe implements Link.Listener {
        private final Roster of;
        private final int rank;

        Probe(Roster of, int rank) {
            this.of = of;
            this.rank = rank;
        }

        void send() {
            probed.set(rank);
            try {
                self.station.dial(of.addressOf(rank), this).send(of.greeting(ControlKind.PROBE, ownRank, rank));
            } catch (IOException e) {
                fail(e);
            }
        }

        void fail(IOException cause) {
            if (membership != null && isWanted()) {
                membership.handle(self.removalOf(of, rank, cause));
            }
        }

        @Override
        public void onMessage(Link from, ControlPacket answer) {
            from.finish();
            if (membership == null || !isWanted()) {
                return;
            }
            probed.clear(rank);
            if (answer.kind() == ControlKind.ROSTER) {
                self.enter(Roster.read(answer.reader(), from.remoteHost()));
            } else if (answer.kind().isRemoval()) {
                membership.handle(answer);
            }
        }

        @Override
        public void onLost(Link link, IOException cause) {
            fail(cause);
            proceed();
        }

        private boolean isWanted() {
            return roster != null
                    && of.generation() == roster.generation()
                    && of.author().equals(roster.author())
                    && leads()
                    && !members.containsKey(rank);
        }
    }

    private void resign() {
        resigned = true;
        self.station.stopListening();
        lobby.dismiss();
        members.values().forEach(Link::finish);
        held.keySet().forEach(Link::finish);
        held.clear();
    }

    private Stream<Waiter> admissible() {
        BitSet taken = lobby.waiters().isEmpty() ? new BitSet() : taken();
        return lobby.waiters().stream()
                .filter(waiter -> unaware.isEmpty() && !taken.get(waiter.seat().joinRank()));
    }

    /** Returns the join ranks of the living members. */
    private BitSet taken() {
        BitSet taken = new BitSet();
        living().forEach(rank -> taken.set(seatOf(rank).joinRank()));
        return taken;
    }

    private IntStream living() {
        return roster == null || membership == null
                ? IntStream.empty()
                : IntStream.range(0, roster.size()).filter(membership::isLiving);
    }

    private Seat seatOf(int rank) {
        return Objects.requireNonNull(roster).seats().get(rank);
    }

    private ControlPacket waitingPacket() {
        return ControlPacket.of(
                ControlKind.WAITING,
                ALL,
                0,
                new SetupMessage()
                        .add(announced, (message, rank) -> message.add(rank))
                        .toBytes());
    }

    private static ControlPacket addressPacket(ControlKind kind, InetSocketAddress address) {
        return ControlPacket.of(
                kind, ALL, 0, Roster.writeAddress(new SetupMessage(), address).toBytes());
    }
}
