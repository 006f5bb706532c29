package dev.gex.internal.membership;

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
 * Decides which end of a broken link has failed. It pings each rank that is reported, and collects further reports for a
 * second. Then it evicts ranks until no broken link joins two that are left. It prefers, in this order, a rank that has
 * not answered its ping, one that is leaving anyway, the rank with the most broken links, the rank whose links have caused the most evictions
 * before, and the higher rank.
 *
 * <p>It is a state machine that is handed the time.
 */
final class Arbiter {
    /** For how long reports are collected before a decision. */
    static final long COLLECTION_NANOS = 1_000_000_000;

    private final Consumer<ControlPacket> ranks;
    private final IntPredicate isGone;
    private final BiConsumer<Integer, String> evictor;
    private final List<Report> reports = new ArrayList<>();

    /** The ranks that have not answered their last ping. */
    private final BitSet silent = new BitSet();

    /** The ranks that have been reported since the last decision. */
    private final BitSet reported = new BitSet();

    /** For each rank, how many others that were alive have been evicted for a broken link to it. */
    private final int[] evictionsCaused;

    private final BitSet leaving = new BitSet();

    private long decideAt = Membership.NEVER;

    /** A broken link. If both ends are the same, it stands for a rank whose process is stopped. */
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

    /** Makes an arbiter. {@code evictor} gets a rank and a reason, and makes {@code isGone} true of that rank. */
    Arbiter(int size, Consumer<ControlPacket> ranks, IntPredicate isGone, BiConsumer<Integer, String> evictor) {
        this.ranks = ranks;
        this.isGone = isGone;
        this.evictor = evictor;
        this.evictionsCaused = new int[size];
    }

    void onBrokenLink(int from, int about, String reason, long now) {
        if (!isGone.test(from) && !isGone.test(about)) {
            reports.add(new Report(from, about, reason));
            if (decideAt == Membership.NEVER) {
                decideAt = now + COLLECTION_NANOS;
                reported.clear();
            }
            if (!reported.get(about)) {
                // The rank must have time to answer. Each rank can postpone the decision only once.
                reported.set(about);
                decideAt = Math.max(decideAt, now + COLLECTION_NANOS / 2);
                ping(about);
            }
        }
    }

    /** Evicts a rank that a neighbour has found stopped, unless it answers a ping. The reporter is never evicted for it. */
    void onStopped(int rank, String reason, long now) {
        onBrokenLink(rank, rank, reason, now);
    }

    void onLeaving(int rank) {
        leaving.set(rank);
    }

    void onPong(int rank) {
        silent.clear(rank);
    }

    /** Says whether a rank has reported a broken link on which there is no decision yet. */
    boolean hasOpenReportFrom(int rank) {
        return !reports.isEmpty() && reports.stream().anyMatch(report -> report.from() == rank && isOpen(report));
    }

    long deadline() {
        return decideAt;
    }

    void advanceTo(long now) {
        if (now >= decideAt) {
            decide();
        }
    }

    private void ping(int rank) {
        if (!silent.get(rank)) {
            silent.set(rank);
            ranks.accept(ControlPacket.of(ControlKind.PING, ControlPacket.ALL, rank));
        }
    }

    private void decide() {
        decideAt = Membership.NEVER;
        reports.removeIf(report -> !isOpen(report));
        while (!reports.isEmpty()) {
            int victim = chooseVictim();
            List<Report> own = reports.stream()
                    .filter(report -> report.involves(victim))
                    .sorted(Comparator.comparing(report -> report.about() != victim))
                    .toList();
            if (!silent.get(victim)) {
                own.stream()
                        .mapToInt(report -> report.otherThan(victim))
                        .distinct()
                        .forEach(other -> evictionsCaused[other]++);
            }
            evictor.accept(victim, own.get(0).explainFor(victim));
            reports.removeAll(own);
        }
    }

    private boolean isOpen(Report report) {
        return !isGone.test(report.from())
                && !isGone.test(report.about())
                && (report.from() != report.about() || silent.get(report.about()));
    }

    private int chooseVictim() {
        Map<Integer, BitSet> links = new HashMap<>();
        for (Report report : reports) {
            links.computeIfAbsent(report.from(), unused -> new BitSet()).set(report.about());
            links.computeIfAbsent(report.about(), unused -> new BitSet()).set(report.from());
        }
        return Collections.max(
                        links.entrySet(),
                        Comparator.comparing((Map.Entry<Integer, BitSet> end) -> silent.get(end.getKey()))
                                .thenComparing(end -> leaving.get(end.getKey()))
                                .thenComparingInt(end -> end.getValue().cardinality())
                                .thenComparingInt(end -> evictionsCaused[end.getKey()])
                                .thenComparingInt(Map.Entry::getKey))
                .getKey();
    }
}
