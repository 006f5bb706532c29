package dev.gex.internal.membership;

import static dev.gex.internal.membership.ControlPacket.ALL;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.internal.setup.Absentees;
import dev.gex.internal.setup.SetupMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The authority on one session of a job. It completes the ranks' gathers and fences, lets ranks leave, and decides who has
 * failed. It does no I/O and reads no clock: the caller passes in the packets and the time, and gives what comes out to all
 * ranks in order.
 *
 * <p>gexrun has one for as long as the job lasts. On the join channel it lives in a rank, and when that rank goes, a
 * successor is brought up to date by each rank's {@link MemberSession#recap}. So hearing a packet twice does no harm.
 */
public final class Membership {
    public static final long NEVER = Long.MAX_VALUE;

    private final int size;
    private final Consumer<ControlPacket> ranks;
    private final Arbiter arbiter;
    private final @Nullable Quorum quorum;
    private final BitSet living = new BitSet();
    private final BitSet joined = new BitSet();
    private final BitSet offered = new BitSet();
    private final BitSet staying = new BitSet();
    private final byte[][] offers;

    /** The last fence that each rank has reached. */
    private final int[] reached;

    /** For each rank that is leaving, the ranks that may still have transfers with it. */
    private final Map<Integer, BitSet> leaving = new HashMap<>();

    /** The removals that wait for a quorum, by rank. */
    private final Map<Integer, ControlPacket> missing = new LinkedHashMap<>();

    /** What has been announced, and a rank that connects late must hear too. */
    private final List<ControlPacket> news = new ArrayList<>();

    private boolean ended;
    private boolean hasLostRanks;
    private int released;

    /** The last fence at which a rank has voted yes. */
    private int lastVote;

    private long now;

    /** The shortest wait of the ranks that have begun to regroup since the time was last given, which may be long ago. */
    private long patience = NEVER;

    private long regroupBy = NEVER;

    /** Makes the one authority of a job. Given a {@code quorum}, it allows for a rival across a split in the network. */
    public Membership(int size, @Nullable Quorum quorum, Consumer<ControlPacket> ranks) {
        this.size = size;
        this.ranks = ranks;
        this.quorum = quorum;
        this.arbiter = new Arbiter(size, ranks, rank -> !living.get(rank), this::evict);
        this.offers = new byte[size][];
        this.reached = new int[size];
        living.set(0, size);
    }

    static ControlPacket fence(int sender, int number, boolean vote) {
        return new ControlPacket(ControlKind.FENCE, ALL, sender, number, vote ? List.of(new byte[0]) : List.of());
    }

    /** Says whether a rank has neither closed, left nor failed. */
    public boolean isLiving(int rank) {
        return living.get(rank);
    }

    public boolean isEmpty() {
        return living.isEmpty();
    }

    /** Says whether a rank has come to the first gather. */
    public boolean hasJoined(int rank) {
        return joined.get(rank);
    }

    /** Says whether the job has ended early. */
    public boolean hasEnded() {
        return ended;
    }

    /** Returns what a rank that connects late has missed. */
    public List<ControlPacket> recap() {
        List<ControlPacket> all = new ArrayList<>(news);
        if (quorum != null && !missing.isEmpty()) {
            all.add(quorum.rollCall());
        }
        leaving.keySet().forEach(rank -> all.add(ControlPacket.of(ControlKind.LEAVING, ALL, rank)));
        return all;
    }

    /** Returns the time at which {@link #advanceTo} has something to do. */
    public long deadline() {
        return ended ? NEVER : patience != NEVER ? now : Math.min(regroupBy, arbiter.deadline());
    }

    public void advanceTo(long nanos) {
        now = nanos;
        if (patience != NEVER) {
            regroupBy = Math.min(regroupBy, now + patience);
            patience = NEVER;
        }
        if (now >= deadline()) {
            arbiter.advanceTo(now);
            release();
            if (now >= regroupBy && !ended) {
                endOverdue();
            }
        }
    }

    /** Takes a packet from a rank, or with the sender {@code ALL} what the caller itself has found out. */
    public void handle(ControlPacket packet) {
        int rank = packet.rank();
        if (ended || (rank != ALL && !living.get(rank))) {
            return;
        }
        switch (packet.kind()) {
            case GATHER -> gather(rank, packet.parts().get(0));
            case FENCE -> {
                reached[rank] = Math.max(reached[rank], packet.number());
                lastVote = Math.max(lastVote, packet.parts().isEmpty() ? 0 : packet.number());
            }
            case CLOSE -> close(rank);
            case UNREACHABLE -> arbiter.onBrokenLink(rank, packet.number(), packet.text(0), now);
            case STOPPED -> arbiter.onStopped(packet.number(), packet.text(0), now);
            case PONG -> onPong(rank, packet.number());
            case FAILED, EVICTED, MISSING, DIED -> remove(packet.kind(), packet.number(), packet.text(0));
            case RETIRING -> retire(packet.number());
            case LEAVING -> beginLeaving(rank, packet.number() != 0);
            case LET_GO -> leaving.getOrDefault(packet.number(), new BitSet()).clear(rank);
            case REGROUP -> beginRegrouping(packet);
            case ABORT, EXIT -> end(packet);
            default ->
                throw new IllegalStateException("rank %d has sent %s out of turn".formatted(rank, packet.kind()));
        }
        release();
    }

    private void gather(int rank, byte[] bytes) {
        joined.set(rank);
        offered.set(rank);
        offers[rank] = bytes;
        // The waiting ranks gave up when they heard of a removal, so the others must not get through either.
        if (offered.cardinality() == size && !hasLostRanks) {
            offered.clear();
            ranks.accept(ControlPacket.of(ControlKind.GATHER, ALL, 0, SetupMessage.pack(Arrays.asList(offers))));
        }
    }

    private void close(int rank) {
        if (reached[rank] == 0 && size > 1) {
            remove(ControlKind.FAILED, rank, "gave up its client after an error");
        } else {
            living.clear(rank);
            dismiss(rank);
        }
    }

    private void beginRegrouping(ControlPacket request) {
        if (staying.isEmpty()) {
            announce(request);
        }
        staying.set(request.rank());
        if (request.number() > 0) {
            patience = Math.min(patience, TimeUnit.MILLISECONDS.toNanos(request.number()));
        }
    }

    /** The ranks that regroup have begun to close their clients and cannot go back, so the job ends. */
    private void endOverdue() {
        List<Integer> absent = living.stream()
                .filter(rank -> !staying.get(rank) && reached[rank] == 0 && !leaving.containsKey(rank))
                .limit(Absentees.MOST)
                .boxed()
                .toList();
        String who = absent.isEmpty()
                ? "all members have come, but it has not finished"
                : Absentees.describe(absent) + " never came";
        List<byte[]> parts = List.of(
                new SetupMessage()
                        .add(absent, (message, rank) -> message.add(rank))
                        .toBytes(),
                ("collective.timeout has passed in regroup: " + who).getBytes(UTF_8));
        end(new ControlPacket(ControlKind.OVERDUE, ALL, ALL, 0, parts));
    }

    private void retire(int rank) {
        if (dismiss(rank)) {
            announce(ControlPacket.of(ControlKind.RETIRING, ALL, rank));
        }
    }

    private boolean dismiss(int rank) {
        return quorum != null && quorum.dismiss(rank);
    }

    private void beginLeaving(int rank, boolean wouldClose) {
        arbiter.onLeaving(rank);
        retire(rank);
        if (wouldClose && living.stream().allMatch(other -> other == rank || reached[other] > 0)) {
            reached[rank] = 1;
        } else if (!leaving.containsKey(rank)) {
            leaving.put(rank, (BitSet) living.clone());
            ranks.accept(ControlPacket.of(ControlKind.LEAVING, ALL, rank));
        }
    }

    /** The rank may never hear of it, and be running on the other side of a split. */
    private void evict(int rank, String reason) {
        remove(quorum != null ? ControlKind.MISSING : ControlKind.EVICTED, rank, reason);
    }

    private void remove(ControlKind how, int rank, String reason) {
        // One rank may know that another is out for good, while the rest only miss it.
        if (ended || !(living.get(rank) || (!how.needsQuorum() && missing.remove(rank) != null))) {
            return;
        }
        living.clear(rank);
        leaving.remove(rank);
        hasLostRanks = true;
        ControlPacket removal = ControlPacket.of(how, ALL, rank, reason);
        announce(removal);
        if (quorum != null && how.needsQuorum()) {
            missing.put(rank, removal);
            quorum.miss(rank, how == ControlKind.DIED);
            ranks.accept(quorum.rollCall());
        } else {
            dismiss(rank);
        }
    }

    private void onPong(int rank, int number) {
        arbiter.onPong(rank);
        if (quorum != null) {
            quorum.onPong(rank, number);
        }
    }

    /** Evicts the missing ranks if enough others have answered, and ends this side of the job if too few are left to. */
    private void judge(Quorum votes) {
        List<ControlPacket> lost = List.copyOf(missing.values());
        if (votes.isReached()) {
            lost.forEach(removal -> remove(ControlKind.EVICTED, removal.number(), removal.text(0)));
        } else if (!ended && !votes.wouldWin(living)) {
            String why =
                    "this rank is not on the side of a majority, since the ranks %s may be going on without it; rank %d %s"
                            .formatted(
                                    missing.keySet(),
                                    lost.get(0).number(),
                                    lost.get(0).text(0));
            end(ControlPacket.of(ControlKind.ABORT, ALL, 0, why));
        }
    }

    private void announce(ControlPacket packet) {
        news.add(packet);
        ranks.accept(packet);
    }

    private void end(ControlPacket notice) {
        ended = true;
        announce(notice);
    }

    /**
     * Lets go the ranks that wait at a fence or to leave. A rank that has reported a broken link may have lost messages, so
     * it passes no fence until the verdict has been announced. Nobody does while the quorum is in doubt.
     */
    private void release() {
        if (quorum != null && !missing.isEmpty()) {
            judge(quorum);
        }
        if (ended || !missing.isEmpty()) {
            return;
        }
        for (int rank : List.copyOf(leaving.keySet())) {
            if (!leaving.getOrDefault(rank, living).intersects(living)) {
                leaving.remove(rank);
                ranks.accept(ControlPacket.of(ControlKind.LET_GO, ALL, rank));
            }
        }
        if (!living.isEmpty()
                && living.stream().allMatch(rank -> reached[rank] > released)
                && living.stream().noneMatch(arbiter::hasOpenReportFrom)) {
            if (!staying.isEmpty()) {
                living.stream().filter(rank -> !staying.get(rank)).forEach(this::retire);
            }
            released = living.stream().map(rank -> reached[rank]).min().orElseThrow();
            ranks.accept(fence(ALL, released, lastVote >= released));
        }
    }
}
