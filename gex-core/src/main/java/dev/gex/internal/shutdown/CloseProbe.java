package dev.gex.internal.shutdown;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.WaitActivity;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Lane;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/**
 * Finds out what the other ranks are doing while this one waits in {@code close}. It asks them one at a time, in rounds,
 * whether they are closing, idle or busy. A rank is idle if, between two of its answers, it has waited or polled but has
 * sent nothing, handled nothing and completed no wait. A rank that computes does not answer. Guarded by the dispatch lock.
 *
 * <pre>
 *    0  opcode; only an answer has the other fields
 *    8  1 if a thread sleeps in a wait
 *   16  a count of polls
 *   24  a count of the messages sent and handled, and of the waits completed
 *   32  a bit for each rank that is known to be closing, so that the asker can skip those
 * </pre>
 */
public final class CloseProbe {
    private static final int QUESTION = Opcodes.CLOSE;
    private static final int ANSWER = Opcodes.CLOSE + 1;

    private static final int SLEEPING = 1;
    private static final int POLLS = 2;
    private static final int EVENTS = 3;
    private static final int CLOSING = 4;
    private static final int MAX_BITMAP_WORDS = 4096;

    private static final long PAUSE_NANOS = 500_000_000;

    /** A rank that polls less often than this computes in between. */
    private static final long NANOS_PER_POLL = 20_000_000;

    private static final int NOBODY = -1;

    private final ClientContext context;
    private final ClientState clientState;
    private final int size;
    private final BitSet closing = new BitSet();
    private final Map<Integer, Answer> answers = new HashMap<>();

    /** The distance from this rank to the one that is being asked, or 0 between rounds. */
    private int distance;

    private int asked = NOBODY;
    private long askedAt;
    private boolean idleSoFar;

    /** The last rank in this round that has answered that it is not closing. */
    private int lastOpen = NOBODY;

    private boolean idle;
    private long idleSince;

    private record Answer(long time, boolean sleeping, long polls, long events) {
        boolean showsIdlenessSince(Answer last) {
            return events == last.events
                    && ((sleeping && last.sleeping) || (polls - last.polls) * NANOS_PER_POLL >= time - last.time);
        }
    }

    public CloseProbe(ClientContext context) {
        this.context = context;
        this.clientState = context.state();
        this.size = context.topology().size();
        this.askedAt = System.nanoTime() - PAUSE_NANOS;
        context.poller().serve(Lane.REQUEST, QUESTION, (source, frame, length, owner) -> onQuestion(source));
        context.poller().serve(Lane.REQUEST, ANSWER, (source, frame, length, owner) -> onAnswer(source, frame, length));
        context.engine().onStall(() -> lastOpen == NOBODY ? "" : "rank " + lastOpen + " has not begun to close");
    }

    /** Begins a round if it is time to. Each answer then triggers the next question. */
    void advance(long now) {
        if (asked != NOBODY && clientState.hasFailed(asked)) {
            askNext(now);
        } else if (asked == NOBODY && now - askedAt >= PAUSE_NANOS) {
            idleSoFar = true;
            lastOpen = NOBODY;
            askNext(now);
        } else if (asked != NOBODY && now - askedAt >= 2 * PAUSE_NANOS) {
            idle = false;
        }
    }

    /** Returns for how long the ranks that have not closed have all been idle, or -1 if they are not or there are none. */
    long idleNanos(long now) {
        return idle ? now - idleSince : -1;
    }

    /**
     * The first question of a round goes to the next living rank even if that is known to be closing. The traffic lets
     * the network conduit notice a rank that has been stopped inside its own {@code close}.
     */
    private void askNext(long now) {
        boolean first = distance == 0;
        askedAt = now;
        while (++distance < size) {
            asked = (clientState.rank() + distance) % size;
            if ((first || !closing.get(asked)) && !clientState.hasFailed(asked)) {
                post(asked, new long[] {QUESTION});
                return;
            }
        }
        endRound(now);
    }

    private void endRound(long now) {
        boolean wasIdle = idle;
        idle = idleSoFar && lastOpen != NOBODY;
        idleSince = wasIdle ? idleSince : now;
        asked = NOBODY;
        askedAt = now;
        distance = 0;
    }

    private void onQuestion(int source) {
        closing.set(source);
        if (clientState.isClosing()) {
            closing.set(clientState.rank());
        }
        WaitActivity activity = context.engine().waits().activity();
        activity.startCounting();
        long[] bits = closing.toLongArray();
        long[] words = new long[CLOSING + Math.min(bits.length, MAX_BITMAP_WORDS)];
        words[0] = ANSWER;
        words[SLEEPING] = activity.isSleeping() ? 1 : 0;
        words[POLLS] = activity.polls();
        words[EVENTS] = activity.successes() + context.router().traffic().total();
        System.arraycopy(bits, 0, words, CLOSING, words.length - CLOSING);
        post(source, words);
    }

    private void onAnswer(int source, long frame, int length) {
        long[] words = new long[length / Long.BYTES];
        Arrays.setAll(words, i -> Raw.getLong(frame + (long) i * Long.BYTES));
        closing.or(BitSet.valueOf(Arrays.copyOfRange(words, CLOSING, words.length)));
        if (source != asked) {
            return;
        }
        long now = System.nanoTime();
        if (!closing.get(source)) {
            lastOpen = source;
            Answer answer = new Answer(now, words[SLEEPING] != 0, words[POLLS], words[EVENTS]);
            Answer last = answers.put(source, answer);
            idleSoFar &= last != null && answer.showsIdlenessSince(last);
            if (last != null && !idleSoFar) {
                endRound(now);
                return;
            }
        }
        askNext(now);
    }

    private void post(int rank, long[] words) {
        context.router()
                .post(new CopiedFrame(context.router(), rank, Lane.REQUEST, Span.of(Memory.of(words)), null, 0));
    }
}
