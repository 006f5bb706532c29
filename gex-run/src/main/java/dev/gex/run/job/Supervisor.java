package dev.gex.run.job;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.membership.Membership;
import dev.gex.run.job.Failure.Nature;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a job ends, with what status, and what the user is told. Its {@link Membership} decides who is in each
 * session. Like that class, it does no I/O and reads no clock: the caller passes in the packets and the time.
 */
final class Supervisor {
    static final long NEVER = Membership.NEVER;

    /** The status for a time-out, as in timeout(1). */
    private static final int TIMED_OUT = 124;

    /** Short enough that a signalled gexrun is gone within five seconds. */
    private static final Duration KILL_DELAY = Duration.ofSeconds(2);

    private enum Phase {
        /** Hosts are starting their processes. None of the user's code runs unless all can. */
        STARTING,
        RUNNING,
        /** A rank has failed, and the others have the grace period to finish. */
        FAILING,
        /** A rank has called exit, and the others are running their listeners. */
        EXITING,
        /** The ranks have been told to exit with that status. */
        ENDING,
        /** The time-out has expired, and the ranks are reporting their stack traces. */
        COLLECTING_STACKS,
        /** The ranks have been sent SIGTERM. */
        STOPPING,
        /** The ranks have been killed. */
        KILLING,
        /** The launcher has given up waiting for the ranks to end. */
        ABANDONED
    }

    private final int size;
    private final Policy policy;
    private final Consumer<ControlPacket> ranks;
    private final Consumer<String> user;
    private final IntFunction<String> names;
    private final Stats stats;
    private final BitSet ended = new BitSet();
    private final BitSet failed = new BitSet();
    private final BitSet evicted = new BitSet();
    private final BitSet ranHooks = new BitSet();
    private final BitSet mayEndOpen = new BitSet();
    private final BitSet calledExit = new BitSet();
    private final BitSet answered = new BitSet();
    private final List<Failure> failures = new ArrayList<>();
    private final SortedMap<Integer, String> stacks = new TreeMap<>();

    private final Map<Integer, Membership> sessions = new HashMap<>();

    /** The failures that a session which is opened later must hear of too. */
    private final List<ControlPacket> notices = new ArrayList<>();

    /** When each rank began to close its last client, or 0 if it has not. */
    private final long[] closingSince;

    private Phase phase = Phase.STARTING;
    private @Nullable ControlPacket program;
    private int started;
    private OptionalInt status = OptionalInt.empty();
    private boolean hasAborted;

    /** The number of failures that some working rank has survived, with {@code --keep-going}. */
    private int survived;

    private long packetCount;
    private long now;
    private long deadline;

    /** Makes a supervisor whose clock starts at 0. {@code names} describes a rank, as in "rank 3 on b". */
    Supervisor(
            int size, Policy policy, Consumer<ControlPacket> ranks, Consumer<String> user, IntFunction<String> names) {
        this.size = size;
        this.policy = policy;
        this.ranks = ranks;
        this.user = user;
        this.names = names;
        this.stats = new Stats(size);
        this.closingSince = new long[size];
        this.deadline = policy.timeout() == null ? NEVER : policy.timeout().toNanos();
    }

    /** Sets the packet that starts the program on the ranks. Called before the first {@link #handle}. */
    void runWhenStarted(ControlPacket start) {
        program = start;
    }

    boolean isOver() {
        return ended.cardinality() == size || phase == Phase.ABANDONED;
    }

    boolean hasEnded(int rank) {
        return ended.get(rank);
    }

    /** Returns the time at which {@link #advanceTo} has something to do. */
    long deadline() {
        long next = deadline;
        for (Membership session : judging()) {
            next = Math.min(next, session.deadline());
        }
        return next;
    }

    void advanceTo(long nanos) {
        now = nanos;
        judging().forEach(session -> session.advanceTo(now));
        if (now >= deadline) {
            nextPhase();
        }
    }

    void handle(ControlPacket packet) {
        packetCount++;
        int rank = packet.rank();
        switch (packet.kind()) {
            case STARTED -> started(packet.number());
            case GATHER -> {
                closingSince[rank] = 0;
                if (!sessions.containsKey(packet.session())) {
                    open(packet.session());
                }
                forward(packet);
            }
            case FENCE -> {
                if (closingSince[rank] == 0) {
                    survive(rank);
                }
                closingSince[rank] = timeOfThrow(rank);
                forward(packet);
            }
            case LEAVING -> {
                survive(rank);
                forward(packet);
            }
            case CLOSE -> {
                stats.add(packet);
                forward(packet);
            }
            case EXIT -> {
                calledExit.set(rank);
                survive(rank);
                exit(packet.number());
            }
            case MAY_END_OPEN -> mayEndOpen.set(rank);
            case ABORT -> abort(rank, packet.text(0), packet.text(1));
            case THREW -> {
                Nature nature = packet.number() == 0 ? Nature.FAULT : Nature.CONSEQUENCE;
                fail(new Failure(rank, nature, packet.text(0), packet.text(1), 1, timeOfThrow(rank)));
            }
            case EXPEL -> {
                evict(packet.number(), packet.text(0));
                ranks.accept(ControlPacket.of(ControlKind.KILL_RANK, ControlPacket.ALL, packet.number()));
            }
            case SHUTTING_DOWN -> ranHooks.set(rank);
            case READY_TO_END -> answered.set(rank);
            case STACKS -> {
                stacks.put(rank, packet.text(0));
                answered.set(rank);
            }
            case ENDED -> ended(packet);
            default -> forward(packet);
        }
        if ((phase == Phase.EXITING || phase == Phase.COLLECTING_STACKS) && answered.cardinality() == size) {
            nextPhase();
        }
    }

    /**
     * Ends the job for a reason that arose in the launcher. The way in which the ranks then end does not affect the
     * status.
     */
    void stop(int stopStatus) {
        if (isRecordingFailures()) {
            failures.clear();
            status = OptionalInt.of(stopStatus);
        }
        // A second call must not postpone the kill.
        if (phase != Phase.STOPPING && phase != Phase.KILLING && phase != Phase.ABANDONED) {
            terminate();
        }
    }

    /** Forwards a scheduler's warning signal to the ranks, unless they have not started yet or are ending. */
    void forwardSignal(String signal) {
        if (phase == Phase.RUNNING) {
            user.accept("passing SIG%s on to the ranks".formatted(signal));
            ranks.accept(ControlPacket.of(ControlKind.SIGNAL, ControlPacket.ALL, 0, signal));
        }
    }

    /** Tells the user how the job went, and returns its status. */
    int conclude() {
        failures.sort(Failure.ROOT_CAUSE_FIRST);
        if (!policy.keepGoing() && !failures.isEmpty()) {
            show(failures.get(0));
            failures.stream()
                    .skip(1)
                    .filter(failure -> failure.nature() == Nature.DEATH)
                    .forEach(this::show);
        }
        if (policy.stats()) {
            user.accept(stats.format());
        }
        return failures.size() <= survived ? status.orElse(0) : failures.get(0).status();
    }

    private void nextPhase() {
        switch (phase) {
            case STARTING -> {
                user.accept("the job has run out of time before all of its hosts have started");
                stop(TIMED_OUT);
            }
            case RUNNING -> {
                status = OptionalInt.of(TIMED_OUT);
                enter(Phase.COLLECTING_STACKS, policy.grace(), ControlKind.WHERE);
            }
            case COLLECTING_STACKS -> {
                terminate();
                showStacks();
            }
            case FAILING -> terminate();
            case EXITING -> enter(Phase.ENDING, policy.grace(), ControlKind.END);
            case ENDING, STOPPING -> enter(Phase.KILLING, KILL_DELAY, ControlKind.KILL);
            case KILLING, ABANDONED -> phase = Phase.ABANDONED;
        }
    }

    private void terminate() {
        enter(Phase.STOPPING, KILL_DELAY, ControlKind.TERMINATE);
    }

    private void enter(Phase next, Duration limit, ControlKind order) {
        phase = next;
        deadline = after(limit);
        ranks.accept(ControlPacket.of(order, ControlPacket.ALL, status.orElse(0)));
    }

    private long after(Duration limit) {
        return now + Math.min(limit.toNanos(), NEVER - now);
    }

    private boolean isRecordingFailures() {
        return phase == Phase.STARTING || phase == Phase.RUNNING || phase == Phase.FAILING;
    }

    /**
     * Dates an exception from when the rank began to close, since it leaves main only after its try block has closed
     * the client.
     */
    private long timeOfThrow(int rank) {
        return closingSince[rank] == 0 ? packetCount : closingSince[rank];
    }

    private void started(int count) {
        started += count;
        if (phase == Phase.STARTING && started == size && program != null) {
            phase = Phase.RUNNING;
            ranks.accept(program);
        }
    }

    private void exit(int code) {
        if (isRecordingFailures()) {
            status = OptionalInt.of(code);
            enter(Phase.EXITING, policy.grace(), ControlKind.EXITING);
        }
    }

    private void abort(int rank, String message, String trace) {
        if (isRecordingFailures() && !hasAborted) {
            tellSessions(ControlPacket.of(ControlKind.ABORT, ControlPacket.ALL, 0, message));
            record(Failure.fault(rank, "failed the job: " + trace, packetCount));
            hasAborted = true;
            beginFailing();
        }
    }

    private void ended(ControlPacket packet) {
        int rank = packet.rank();
        ended.set(rank);
        answered.set(rank);
        if (!packet.parts().isEmpty()) {
            fail(Failure.fault(rank, packet.text(0), packetCount));
        } else if (packet.number() != 0) {
            // A call of exit in a signal's handler sets the status, although that JVM exits with the signal's.
            if (!calledExit.get(rank) || !ranHooks.get(rank)) {
                fail(Failure.ofStatus(rank, packet.number(), ranHooks.get(rank), packetCount));
            }
        } else if (mayEndOpen.get(rank) && hasOpenClient(rank) && failures.isEmpty()) {
            exit(0);
        } else if (size > 1 && hasOpenClient(rank)) {
            fail(Failure.fault(rank, "ended without closing its client", packetCount));
        }
        if (isRecordingFailures()) {
            failMissedRanks();
            endIfOnlyEvictedRun();
        }
    }

    private void open(int number) {
        Membership session = new Membership(size, null, packet -> {
            ranks.accept(packet.inSession(number));
            if (packet.kind() == ControlKind.EVICTED) {
                evict(packet.number(), packet.text(0));
            }
        });
        sessions.put(number, session);
        session.advanceTo(now);
        List.copyOf(notices).forEach(session::handle);
        failMissedRanks();
    }

    private void forward(ControlPacket packet) {
        Membership session = sessions.get(packet.session());
        if (session != null) {
            session.handle(packet);
            if (session.isEmpty()) {
                sessions.remove(packet.session());
            }
        }
    }

    private void tellSessions(ControlPacket notice) {
        notices.add(notice);
        List.copyOf(sessions.values()).forEach(session -> session.handle(notice));
    }

    /** Returns the sessions whose broken links count. Once the job is ending, links break because ranks end. */
    private List<Membership> judging() {
        return isRecordingFailures() ? List.copyOf(sessions.values()) : List.of();
    }

    private boolean hasOpenClient(int rank) {
        return sessions.values().stream().anyMatch(session -> session.hasJoined(rank) && session.isLiving(rank));
    }

    /** Notes that the job has recovered from the failures so far, since a healthy rank closes, leaves or calls exit. */
    private void survive(int rank) {
        if (policy.keepGoing() && phase == Phase.RUNNING && !failed.get(rank)) {
            survived = failures.size();
        }
    }

    private void evict(int rank, String reason) {
        if (isRecordingFailures() && !failed.get(rank)) {
            evicted.set(rank);
            fail(Failure.fault(rank, reason, packetCount));
            endIfOnlyEvictedRun();
        }
    }

    /** Ends the job if only evicted ranks are left, since such a rank may be stopped and never end by itself. */
    private void endIfOnlyEvictedRun() {
        if (!evicted.isEmpty() && IntStream.range(0, size).allMatch(rank -> ended.get(rank) || evicted.get(rank))) {
            beginFailing();
        }
    }

    private void failMissedRanks() {
        String what = "ended without calling Gex.init, in which other ranks wait for it";
        ended.stream()
                .filter(rank -> sessions.values().stream().anyMatch(session -> !session.hasJoined(rank)))
                .forEach(rank -> fail(Failure.fault(rank, what, packetCount)));
    }

    private void fail(Failure failure) {
        // A death can be reported after an exit call that it preceded. It still counts, since the launcher has not
        // killed any rank yet.
        boolean counts = isRecordingFailures() || (phase == Phase.EXITING && failure.nature() == Nature.DEATH);
        if (!counts || failed.get(failure.rank())) {
            return;
        }
        failed.set(failure.rank());
        if (phase == Phase.STARTING) {
            terminate();
        } else {
            announceFailure(failure);
        }
        record(failure);
    }

    private void announceFailure(Failure failure) {
        ControlKind kind = evicted.get(failure.rank()) ? ControlKind.EVICTED : ControlKind.FAILED;
        tellSessions(ControlPacket.of(kind, ControlPacket.ALL, failure.rank(), failure.what()));
        if (!policy.keepGoing()) {
            beginFailing();
        }
    }

    private void record(Failure failure) {
        failures.add(failure);
        if (policy.keepGoing() && !hasAborted) {
            show(failure);
        }
    }

    private void beginFailing() {
        if (phase == Phase.RUNNING) {
            phase = Phase.FAILING;
            deadline = after(policy.grace());
        }
    }

    private void show(Failure failure) {
        user.accept(names.apply(failure.rank()) + " " + failure.details());
    }

    private void showStacks() {
        StringBuilder text = new StringBuilder("the job has run out of time\n");
        for (int rank = 0; rank < size; rank++) {
            String where = ended.get(rank) ? " had ended\n" : " did not say where it was; it may be stopped\n";
            text.append(names.apply(rank)).append(stacks.containsKey(rank) ? " was in\n" + stacks.get(rank) : where);
        }
        user.accept(text.toString());
    }
}
