package dev.gex.run.job;

import dev.gex.run.protocol.ControlKind;
import dev.gex.run.protocol.ControlPacket;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/**
 * Decides which rank to evict when a link is reported broken. It pings the rank that is reported unreachable, and
 * collects further reports for a short time. Then it evicts ranks until no broken link joins two surviving ranks. It
 * picks first a rank that has not answered its ping, then the one with the most broken links, then the one whose links
 * have caused the most evictions before, and then the higher rank.
 *
 * <p>It is a state machine that reads no clock: the caller passes in the time.
 */
final class Arbiter {
    static final long HEARING_NANOS = 1_000_000_000;

    private final Consumer<ControlPacket> ranks;
    private final IntPredicate isGone;
    private final BiConsumer<Integer, String> evictor;
    private final List<Report> reports = new ArrayList<>();
    private final BitSet awaitingPong = new BitSet();
    private final BitSet pingedThisRound = new BitSet();
    private final Map<Integer, Inquiry> inquiries = new HashMap<>();

    /** For each rank, the number of other live ranks that have been evicted because of a broken link to it. */
    private final int[] evictionsCaused;

    private long decisionAt = Supervisor.NEVER;

    /** A report of a broken link. If both ends are the same rank, that rank has not answered a ping in time. */
    private record Report(int from, int about, String reason) {
        boolean involves(int rank) {
            return from == rank || about == rank;
        }

        int otherThan(int rank) {
            return from == rank ? about : from;
        }

        String explainFor(int rank) {
            if (from == about) {
                return reason;
            }
            return rank == about
                    ? "is cut off from rank %d, which finds that it %s".formatted(from, reason)
                    : "is cut off from rank %d, and finds that rank %d %s".formatted(about, about, reason);
        }
    }

    private record Inquiry(long deadline, long nanos) {}

    /**
     * Makes an arbiter. {@code evictor} is called with a rank and a reason, and must make {@code isGone} true for that
     * rank.
     */
    Arbiter(int size, Consumer<ControlPacket> ranks, IntPredicate isGone, BiConsumer<Integer, String> evictor) {
        this.ranks = ranks;
        this.isGone = isGone;
        this.evictor = evictor;
        this.evictionsCaused = new int[size];
    }

    void hearOfBrokenLink(int from, int about, String reason, long now) {
        if (!isGone.test(from) && !isGone.test(about)) {
            reports.add(new Report(from, about, reason));
            if (decisionAt == Supervisor.NEVER) {
                decisionAt = now + HEARING_NANOS;
                pingedThisRound.clear();
            }
            if (!pingedThisRound.get(about)) {
                // Give the rank time to answer. This can postpone the decision only once for each rank.
                pingedThisRound.set(about);
                decisionAt = Math.max(decisionAt, now + HEARING_NANOS / 2);
                ping(about);
            }
        }
    }

    /** Evicts a rank unless it answers a ping in time. */
    void inquire(int rank, long nanos, long now) {
        if (!isGone.test(rank)) {
            inquiries.putIfAbsent(rank, new Inquiry(now + Math.min(nanos, Long.MAX_VALUE / 2), nanos));
            ping(rank);
        }
    }

    void hearPong(int rank) {
        awaitingPong.clear(rank);
        inquiries.remove(rank);
    }

    /** Returns whether a rank has reported a broken link that has not been decided yet. */
    boolean isAwaitedBy(int rank) {
        return reports.stream().anyMatch(report -> report.from() == rank && isOpen(report));
    }

    long deadline() {
        return inquiries.values().stream().mapToLong(Inquiry::deadline).reduce(decisionAt, Math::min);
    }

    void advanceTo(long now) {
        if (now >= decisionAt) {
            decide();
        }
        Map.copyOf(inquiries).forEach((rank, inquiry) -> {
            if (now >= inquiry.deadline()) {
                // Ping it again before evicting it, since the launcher itself may have been the one that was stopped.
                inquiries.remove(rank);
                String reason = "has given no sign of life for %d ms (GEX_PEER_TIMEOUT), and seems to be stopped";
                hearOfBrokenLink(rank, rank, reason.formatted(inquiry.nanos() / 1_000_000), now);
            }
        });
    }

    private void ping(int rank) {
        if (!awaitingPong.get(rank)) {
            awaitingPong.set(rank);
            ranks.accept(ControlPacket.of(ControlKind.PING, ControlPacket.ALL, rank));
        }
    }

    private void decide() {
        decisionAt = Supervisor.NEVER;
        reports.removeIf(report -> !isOpen(report));
        while (!reports.isEmpty()) {
            int culprit = likeliestCulprit();
            List<Report> own = reports.stream()
                    .filter(report -> report.involves(culprit))
                    .sorted(Comparator.comparing(report -> report.about() != culprit))
                    .toList();
            if (!awaitingPong.get(culprit)) {
                own.stream()
                        .mapToInt(report -> report.otherThan(culprit))
                        .distinct()
                        .forEach(other -> evictionsCaused[other]++);
            }
            evictor.accept(culprit, own.get(0).explainFor(culprit));
            reports.removeAll(own);
        }
    }

    private boolean isOpen(Report report) {
        return !isGone.test(report.from())
                && !isGone.test(report.about())
                && (report.from() != report.about() || awaitingPong.get(report.about()));
    }

    private int likeliestCulprit() {
        Map<Integer, BitSet> links = new HashMap<>();
        for (Report report : reports) {
            links.computeIfAbsent(report.from(), unused -> new BitSet()).set(report.about());
            links.computeIfAbsent(report.about(), unused -> new BitSet()).set(report.from());
        }
        return Collections.max(
                        links.entrySet(),
                        Comparator.comparing((Map.Entry<Integer, BitSet> end) -> awaitingPong.get(end.getKey()))
                                .thenComparingInt(end -> end.getValue().cardinality())
                                .thenComparingInt(end -> evictionsCaused[end.getKey()])
                                .thenComparingInt(Map.Entry::getKey))
                .getKey();
    }
}
