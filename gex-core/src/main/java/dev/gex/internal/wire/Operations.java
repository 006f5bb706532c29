package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.spi.Lane;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The table of pending operations, and the answers that complete them, for every protocol. Every method needs the
 * router's lock unless it says otherwise.
 *
 * <pre>
 *   request   opcode (1 byte), a detail (3), the operation's id (4), then whatever its protocol needs
 *   ANSWER    opcode (4), id (4), a value (8), any data
 *   REFUSAL   the same, with no data
 * </pre>
 */
public final class Operations {
    /** The length of an answer's head. */
    public static final int DATA = 16;

    private static final int ANSWER = Opcodes.ANSWER;
    private static final int REFUSAL = Opcodes.ANSWER + 1;
    private static final int ID = 4;
    private static final int VALUE = 8;

    private final ProgressEngine engine;
    private final ClientState state;
    private final FrameRouter router;
    private final Int2ObjectHashMap<Operation> pending = new Int2ObjectHashMap<>();

    /** Ids count up rather than being reused at once, so a late answer to a failed operation finds nothing. */
    private int lastId;

    private volatile Consumer<IntPredicate> backlog = ranks -> {};

    public Operations(ProgressEngine engine, FrameRouter router, FramePoller poller) {
        this.engine = engine;
        this.state = engine.state();
        this.router = router;
        poller.serveOneSided(Lane.REPLY, ANSWER, this::onAnswer);
        poller.serveOneSided(Lane.REPLY, REFUSAL, this::onAnswer);
        engine.onStall(() -> router.lockedGet(this::describe));
        engine.onPeerFailure(peer -> router.locked(
                () -> fail(operation -> operation.rank() == peer ? state.failureOf(operation.name(), peer) : null)));
    }

    /** Returns the id of the operation that a request is part of. */
    public static int idOf(long request) {
        return Raw.getInt(request + ID);
    }

    /** Returns the three bytes of a request's first word that belong to its protocol. */
    public static int detailOf(long request) {
        return Raw.getInt(request) >>> Byte.SIZE;
    }

    /** Throws unless a frame has at least so many bytes. */
    public static void requireLength(int length, int least) {
        if (length < least) {
            throw new GexException("it has %d bytes, and needs %d".formatted(length, least));
        }
    }

    /**
     * Gives an operation its id, and sends nothing.
     *
     * @param whole counts it until it is complete
     * @param source counts it until its source is free
     */
    public void add(Operation operation, @Nullable CompletionCounter whole, @Nullable CompletionCounter source) {
        int id = takeId();
        pending.put(id, operation);
        operation.begin(id, whole, source);
    }

    /** Adds an operation that nothing counts, with an id from {@link #takeId}. */
    public void add(Operation operation, int id) {
        pending.put(id, operation);
        operation.begin(id, null, null);
    }

    /**
     * Returns a new id, for a request that is sent before its operation is made. If an {@link Error} comes in between, the
     * answer so finds nothing, rather than the next operation.
     */
    public int takeId() {
        do {
            lastId++;
        } while (lastId == 0 || pending.containsKey(lastId));
        return lastId;
    }

    /** Does {@link #add}, sends what can go now and queues the rest. Says whether all has gone. */
    public boolean start(Operation operation, @Nullable CompletionCounter whole, @Nullable CompletionCounter source) {
        boolean counted = false;
        try {
            add(operation, whole, source);
            counted = true;
            return router.pending().post(operation);
        } catch (Error e) {
            // Nobody would send the rest, and a close would wait for it. The store needs no stack, unlike the call.
            operation.cutShort = true;
            if (counted) {
                operation.fail(new GexException(state.message(operation.name(), "it was cut short by " + e), e));
            }
            throw e;
        }
    }

    int size() {
        return pending.size();
    }

    /** Returns the operation that {@code source} names, or null if it has already ended. */
    public @Nullable Operation find(int id, int source) {
        Operation operation = pending.get(id);
        return operation != null && operation.rank() == source ? operation : null;
    }

    /** Answers one request of a rank's operation with a value. */
    public void answer(int rank, int id, long value) {
        claimAnswer(rank, id, value, 0);
        commitAnswer(0);
    }

    /** Queues an answer, for a caller that is inside a call of the conduit and so may claim no frame. */
    public void answerLater(int rank, int id) {
        Span frame = Span.of(Memory.of(new int[] {ANSWER, id, 0, 0}));
        router.pending().defer(new CopiedFrame(router, rank, Lane.REPLY, frame));
    }

    /** Fails a rank's operation, which {@linkplain Operation#describeRefusal explains} the value. */
    public void refuse(int rank, int id, long value) {
        Raw.putInt(claimAnswer(rank, id, value, 0) - DATA, REFUSAL);
        commitAnswer(0);
    }

    /** Begins an answer with data, and returns the address for that. {@link #commitAnswer} follows. */
    public long claimAnswer(int rank, int id, long value, int nbytes) {
        long frame = router.claimOrStage(rank, Lane.REPLY, DATA + nbytes);
        writeAnswer(frame, true, id, value);
        return frame + DATA;
    }

    /** Writes the head of an answer, or else of a refusal, to a frame that the caller has claimed. */
    public static void writeAnswer(long frame, boolean granted, int id, long value) {
        Raw.putLong(frame, (granted ? ANSWER : REFUSAL) | ((long) id << Integer.SIZE));
        Raw.putLong(frame + VALUE, value);
    }

    /** Returns the value in an answer's head. */
    public static long valueOf(long answer) {
        return Raw.getLong(answer + VALUE);
    }

    public void commitAnswer(int nbytes) {
        router.commit(DATA + nbytes);
    }

    /** Says whether no answer is worth waiting for. */
    public boolean isEmpty() {
        return !hasAny(rank -> true, false);
    }

    /** Says whether an answer is due from any of the ranks. The results of remote calls count only with {@code orCalls}. */
    public boolean hasAny(IntPredicate ranks, boolean orCalls) {
        for (Operation operation : pending.values()) {
            // The other lanes are answered only by a poll, which a rank that has parted from this one need never make.
            boolean isDue = operation.lane() == Lane.ONE_SIDED || !state.hasParted(operation.rank());
            if (!operation.cutShort && isDue && (orCalls || operation.isAwaited()) && ranks.test(operation.rank())) {
                return true;
            }
        }
        return false;
    }

    /** Names what sends the calls that wait for credit from some ranks. One-way calls are not in this table. */
    public void setBacklog(Consumer<IntPredicate> sendTo) {
        backlog = sendTo;
    }

    /** Sends all that waits for some ranks' consent, because they or this one are leaving and that takes a poll. */
    public void stopHoldingBack(IntPredicate ranks) {
        backlog.accept(ranks);
        if (state.isLeaving()) {
            pending.values().stream()
                    .filter(operation -> operation.lane() != Lane.ONE_SIDED)
                    .forEach(Operation::resume);
        }
    }

    /** Fails everything that is pending. */
    public void failAll(GexException cause) {
        fail(operation -> cause);
    }

    ProgressEngine engine() {
        return engine;
    }

    FrameRouter router() {
        return router;
    }

    void remove(int id) {
        if (id != 0) {
            pending.remove(id);
        }
    }

    private void onAnswer(int source, long frame, int length, Object owner) {
        requireLength(length, DATA);
        Operation operation = find(idOf(frame), source);
        if (operation != null && Raw.getByte(frame) == REFUSAL) {
            operation.fail(operation.describeRefusal(Raw.getLong(frame + VALUE)));
        } else if (operation != null) {
            operation.onAnswer(Raw.getLong(frame + VALUE), frame + DATA, length - DATA);
            operation.answered(1);
        }
    }

    private String describe() {
        Set<Integer> ranks = new TreeSet<>();
        pending.values().forEach(operation -> ranks.add(operation.rank()));
        return ranks.isEmpty() ? "" : "%d operations await answers from ranks %s".formatted(pending.size(), ranks);
    }

    private void fail(Function<Operation, @Nullable GexException> causes) {
        for (Operation operation : List.copyOf(pending.values())) {
            GexException cause = causes.apply(operation);
            if (cause != null) {
                operation.fail(cause);
            }
        }
    }
}
