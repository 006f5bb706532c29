package dev.gex.internal.join;

import dev.gex.internal.join.JoinMessage.Kind;
import dev.gex.spi.PackedEntries;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rank that all others are connected to. It admits them, completes their exchanges and fences, and decides who has
 * failed. Every rank has one, but until it is {@linkplain #activate active} it only holds the connections of ranks that
 * expect it to take over. Used under the monitor of the {@link JoinLoop}.
 */
final class Coordinator implements JoinConnection.Listener {
    /** Reports of broken links are collected for this long, so that a rank which is cut off from many is the one evicted. */
    private static final long VERDICT_NANOS = 1_000_000_000;

    private static final int RANKS_NAMED = 32;

    private final JoinLoop loop;
    private final int ownRank;
    private final int size;
    private final long timeout;
    private final Map<Integer, JoinConnection> members = new HashMap<>();
    private final Map<Integer, String> failed = new LinkedHashMap<>();
    private final BitSet left = new BitSet();
    private final Map<Integer, byte[]> offers = new TreeMap<>();
    private final Map<Integer, Long> fences = new HashMap<>();
    private final List<BrokenLink> brokenLinks = new ArrayList<>();
    private final List<Runnable> whenActive = new ArrayList<>();
    private List<InetSocketAddress> addresses = List.of();
    private @Nullable JoinMessage ending;
    private boolean active;
    private boolean started;
    private long released;
    private long verdictWait;
    private long absentNanos;

    private record BrokenLink(int reporter, int peer, String reason) {}

    Coordinator(JoinLoop loop, int ownRank, int size, Duration timeout) {
        this.loop = loop;
        this.ownRank = ownRank;
        this.size = size;
        this.timeout = timeout.toNanos();
        this.active = ownRank == 0;
        this.started = !active;
    }

    /** Takes over from a coordinator that has failed. */
    void activate(List<InetSocketAddress> all) {
        addresses = all;
        active = true;
        whenActive.forEach(Runnable::run);
        whenActive.clear();
    }

    /** Lets go of the ranks that wait for this one to take over, if it never has. */
    void closeIfInactive() {
        if (!active) {
            members.values().forEach(JoinConnection::finish);
        }
    }

    /** Tells all ranks, the failed one too, that one has failed. */
    void evict(int rank, String reason) {
        if (ending != null || left.get(rank) || failed.putIfAbsent(rank, reason) != null) {
            return;
        }
        broadcast(JoinMessage.of(Kind.FAILED, rank, reason));
        Optional.ofNullable(members.remove(rank)).ifPresent(JoinConnection::finish);
        if (rank == ownRank) {
            resign();
        } else {
            releaseFence();
        }
    }

    @Override
    public void onMessage(JoinConnection from, JoinMessage message) {
        if (from.rank < 0) {
            admit(from, message);
        } else if (active) {
            handle(from.rank, message);
        } else {
            whenActive.add(() -> handle(from.rank, message));
        }
    }

    @Override
    public void onLost(JoinConnection connection, IOException cause) {
        if (!started) {
            members.remove(connection.rank);
            offers.remove(connection.rank);
        } else if (connection.rank >= 0 && active) {
            evict(connection.rank, "has left the job without closing its client: " + cause.getMessage());
        } else {
            members.remove(connection.rank);
        }
        if (connection.rank == ownRank) {
            resign();
        }
    }

    void onTick(long elapsed) {
        verdictWait = brokenLinks.isEmpty() ? 0 : verdictWait + elapsed;
        if (verdictWait >= VERDICT_NANOS) {
            judgeLinks();
        }
        if (!addresses.isEmpty()) {
            absentNanos += elapsed;
            absent().forEach(this::probe);
        }
    }

    private void admit(JoinConnection from, JoinMessage message) {
        int rank = message.rank();
        String objection = objectionTo(message);
        if (objection != null) {
            from.send(JoinMessage.of(Kind.REFUSED, rank, objection));
            from.finish();
            return;
        }
        from.rank = rank;
        members.put(rank, from);
        from.send(JoinMessage.of(Kind.WELCOME, rank, 0));
        failed.forEach((other, reason) -> from.send(JoinMessage.of(Kind.FAILED, other, reason)));
        if (ending != null) {
            from.send(ending);
        }
        if (failed.containsKey(rank)) {
            members.remove(rank);
            from.finish();
        } else if (!started) {
            byte[] host = from.channel.socket().getInetAddress().getAddress();
            offers.put(
                    rank,
                    ByteBuffer.allocate(message.bytes().length + host.length)
                            .put(message.bytes())
                            .put(host)
                            .array());
            started = completeExchange(Kind.START);
        }
    }

    private @Nullable String objectionTo(JoinMessage message) {
        if (message.kind() == Kind.BYE) {
            return "it only asks whether this rank is alive";
        }
        if (message.number() != size) {
            return "its GEX_JOIN_SIZE is %d, but that of rank %d is %d".formatted(message.number(), ownRank, size);
        }
        boolean repeated = members.containsKey(message.rank()) || (started && message.kind() != Kind.REJOIN);
        return repeated || message.rank() < 0 || message.rank() >= size
                ? "another process has joined with GEX_JOIN_RANK=" + message.rank()
                : null;
    }

    private void handle(int rank, JoinMessage message) {
        if (failed.containsKey(rank)) {
            return;
        }
        switch (message.kind()) {
            case GATHER -> {
                offers.put(rank, message.bytes());
                completeExchange(Kind.GATHER);
            }
            case FENCE -> {
                // The ranks that close first may go on to another job at the same address.
                if (ownRank == 0) {
                    loop.stopListening();
                }
                fences.put(rank, message.number());
                releaseFence();
            }
            case FAILED -> evict(message.rank(), message.text());
            case UNREACHABLE -> brokenLinks.add(new BrokenLink(rank, message.rank(), message.text()));
            case GIVE_UP -> {
                if (!started) {
                    end(JoinMessage.of(Kind.ABORT, rank, describeAbsent(rank, message.number())));
                }
            }
            case EXIT, ABORT -> end(message);
            case BYE -> {
                left.set(rank);
                if (rank == ownRank) {
                    broadcast(message);
                    resign();
                }
            }
            default -> evict(rank, "has sent " + message.kind() + " out of turn");
        }
    }

    private boolean completeExchange(Kind kind) {
        boolean complete = offers.size() == size;
        if (complete) {
            List<byte[]> all = List.copyOf(offers.values());
            broadcast(new JoinMessage(kind, ownRank, 0, kind == Kind.GATHER ? List.of(PackedEntries.pack(all)) : all));
            offers.clear();
        }
        return complete;
    }

    private void releaseFence() {
        long reached =
                living().mapToLong(rank -> fences.getOrDefault(rank, 0L)).min().orElse(0);
        if (active && reached > released) {
            released = reached;
            broadcast(JoinMessage.of(Kind.FENCE, ownRank, reached));
        }
    }

    /** Evicts the rank with the most broken links, or of those the highest, until no such link joins two that are left. */
    private void judgeLinks() {
        while (true) {
            brokenLinks.removeIf(link -> ending != null || isGone(link.reporter()) || isGone(link.peer()));
            if (brokenLinks.isEmpty()) {
                return;
            }
            int worst = living().boxed()
                    .max(Comparator.comparingLong((Integer rank) -> linksOf(rank)
                                    .mapToInt(link -> link.reporter() + link.peer() - rank)
                                    .distinct()
                                    .count())
                            .thenComparing(rank -> rank))
                    .orElseThrow();
            BrokenLink link = linksOf(worst).findFirst().orElseThrow();
            evict(
                    worst,
                    "is cut off: rank %d reports that rank %d %s"
                            .formatted(link.reporter(), link.peer(), link.reason()));
        }
    }

    private Stream<BrokenLink> linksOf(int rank) {
        return brokenLinks.stream().filter(link -> link.reporter() == rank || link.peer() == rank);
    }

    /** A rank that has not come over may be dead, and then its port refuses a connection, or only slow. */
    private void probe(int rank) {
        String reason = "has not been heard of since rank %d took over as the coordinator".formatted(ownRank);
        if (timeout > 0 && absentNanos > timeout) {
            evict(rank, reason);
            return;
        }
        try {
            loop.dial(addresses.get(rank), new JoinConnection.Listener() {
                        @Override
                        public void onMessage(JoinConnection from, JoinMessage message) {
                            from.close();
                        }

                        @Override
                        public void onLost(JoinConnection connection, IOException cause) {
                            if (!connection.hasConnected() && !members.containsKey(rank)) {
                                evict(rank, reason);
                            }
                        }
                    })
                    .send(JoinMessage.of(Kind.BYE, ownRank, size));
        } catch (IOException refused) {
            evict(rank, reason);
        }
    }

    private String describeAbsent(int waiter, long millis) {
        List<Integer> ranks = absent().boxed().toList();
        return "%s %s%s never came in the %d ms for which rank %d waited (GEX_JOIN_TIMEOUT)"
                .formatted(
                        ranks.size() == 1 ? "rank" : "ranks",
                        ranks.stream().limit(RANKS_NAMED).map(String::valueOf).collect(Collectors.joining(", ")),
                        ranks.size() > RANKS_NAMED ? " and " + (ranks.size() - RANKS_NAMED) + " more" : "",
                        millis,
                        waiter);
    }

    private void end(JoinMessage notice) {
        if (ending == null) {
            ending = notice;
            broadcast(notice);
        }
    }

    private void resign() {
        loop.stopListening();
        addresses = List.of();
        members.values().forEach(JoinConnection::finish);
    }

    private boolean isGone(int rank) {
        return failed.containsKey(rank) || left.get(rank);
    }

    private IntStream living() {
        return IntStream.range(0, size).filter(rank -> !isGone(rank));
    }

    private IntStream absent() {
        return living().filter(rank -> !members.containsKey(rank));
    }

    private void broadcast(JoinMessage message) {
        members.values().forEach(member -> member.send(message));
    }
}
