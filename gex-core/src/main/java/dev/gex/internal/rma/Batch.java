package dev.gex.internal.rma;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Operation;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Small puts, gets and atomics on one segment, which share one {@linkplain BatchFrame frame} and one answer. It is reused,
 * and its arrays grow to what it has had to hold. Used under the router's lock.
 */
final class Batch extends Operation {
    /** The most bytes in a request or an answer. */
    private static final int CAPACITY = 32 << 10;

    private static final int FIRST_LENGTH = 8;

    /** How many runs an operation may go back to join, so that a loop can mix kinds and destinations. */
    private static final int LOOK_BACK = 4;

    private static final long WORDS_START = Raw.arrayStart(new long[0]);

    private final Batches owner;
    private final ProgressEngine engine;
    private final List<Run> runs = new ArrayList<>();
    private SegmentView view = SegmentView.NONE;
    private long[] words = new long[FIRST_LENGTH];
    private int wordCount;

    /** For each operation that fetches, two words: the offset of its result, and its run and size. */
    private long[] fetches = new long[FIRST_LENGTH];

    private int fetchCount;
    private int answerBytes;
    private int runCount;
    private boolean writes;

    /** The next open batch for the same rank. */
    @Nullable
    Batch next;

    /** Operations that count as one, since they have the same counters and their results go to one memory. */
    private static final class Run {
        String name = "";
        boolean inCallback;

        @Nullable
        Span results;

        @Nullable
        CompletionCounter counter;

        @Nullable
        CompletionCounter unfenced;

        @Nullable
        GexException failure;
    }

    Batch(Batches owner, Operations table, ProgressEngine engine) {
        super(table, "a small transfer", -1, Lane.ONE_SIDED, null, 0, 0);
        this.owner = owner;
        this.engine = engine;
    }

    void open(SegmentView segment) {
        reuse(segment.rank());
        view = segment;
        wordCount = 0;
        fetchCount = 0;
        answerBytes = 0;
        writes = false;
    }

    boolean isFor(SegmentView segment) {
        return view == segment;
    }

    /** Says whether some operation might not fit any more. */
    boolean isFull() {
        return Math.max(wordCount * Long.BYTES, answerBytes) > CAPACITY - 2 * Batches.LARGEST;
    }

    /** Returns about how much of the heap it takes. */
    long footprint() {
        return (long) Long.BYTES * (words.length + fetches.length + 8L * runs.size());
    }

    /**
     * Adds an operation that counts in {@code counter}. {@code local} at {@code offset} is its source or takes its result.
     * A put whose {@code local} is {@link Span#EMPTY} has its data in the first operand.
     */
    void add(
            String name,
            CompletionCounter counter,
            long record,
            long operand1,
            long operand2,
            Span local,
            long offset) {
        int nbytes = BatchFrame.sizeOf(record);
        int run = runFor(name, counter, BatchFrame.fetches(record) ? local : null);
        int body = wordCount + 1;
        int end = body + BatchFrame.bodyWordsOf(record);
        if (end > words.length) {
            words = Arrays.copyOf(words, Integer.highestOneBit(end) * 2);
        }
        words[body - 1] = record;
        if (BatchFrame.kindOf(record) == BatchFrame.PUT && local != Span.EMPTY) {
            Raw.copy(local.base(), local.start() + offset, words, WORDS_START + (long) Long.BYTES * body, nbytes);
            Reference.reachabilityFence(local);
        } else if (end > body) {
            words[end - 1] = operand2;
            words[body] = operand1;
        }
        if (BatchFrame.fetches(record)) {
            fetch(run, offset, nbytes);
        }
        writes |= BatchFrame.kindOf(record) != BatchFrame.GET;
        wordCount = end;
    }

    @Override
    public long copiedBytes() {
        return (long) Long.BYTES * (wordCount + fetchCount);
    }

    @Override
    protected int headLength() {
        return BatchFrame.RECORDS + wordCount * Long.BYTES;
    }

    @Override
    protected void writeHead(long frame, long position, int length) {
        Raw.copy(words, WORDS_START, null, frame + BatchFrame.RECORDS, (long) wordCount * Long.BYTES);
        BatchFrame.writeHead(frame, view, answerBytes, writes);
        writeFirstWord(frame, BatchFrame.OPCODE, view.endpoint());
        expect(1);
    }

    @Override
    protected void onAnswer(long value, long data, int length) {
        if (length != answerBytes) {
            throw new GexException("it answers a request that was not made");
        }
        long from = data;
        for (int i = 0; i < fetchCount; i += 2) {
            long offset = fetches[i];
            int nbytes = (int) fetches[i + 1];
            Run run = runs.get((int) (fetches[i + 1] >>> Integer.SIZE));
            Span results = Objects.requireNonNull(run.results);
            if (results.holds(offset, nbytes)) {
                results.copyFromAddress(offset, from, nbytes);
            } else {
                run.failure = new GexException(
                        engine.state().message(run.name, "the result's " + results.describeMiss(offset, nbytes)));
            }
            from += (long) Long.BYTES * BatchFrame.wordsOf(nbytes);
        }
    }

    @Override
    protected String describeRefusal(long value) {
        return "rank %d refused it: it has destroyed the segment at 0x%x, which is not the one that it has now"
                .formatted(rank(), view.address());
    }

    @Override
    protected void ended(@Nullable GexException failure) {
        for (int r = 0; r < runCount; r++) {
            Run run = runs.get(r);
            if (run.counter != null) {
                run.counter.arrive(failure == null ? run.failure : renamed(failure, run.name));
            }
            if (run.unfenced != null) {
                run.unfenced.arrive(null);
            }
            run.counter = null;
            run.unfenced = null;
            run.failure = null;
            run.results = null;
        }
        runCount = 0;
        view = SegmentView.NONE;
        owner.onEnded(this, failure == null);
    }

    private GexException renamed(GexException failure, String call) {
        String message = String.valueOf(failure.getMessage()).replace(name(), call);
        return failure instanceof PeerFailedException peer
                ? new PeerFailedException(peer.rank(), message)
                : new GexException(message, failure.getCause());
    }

    /** Returns the index of a recent run that an operation can join, or else of a new one. */
    private int runFor(String name, CompletionCounter counter, @Nullable Span results) {
        boolean inCallback = !engine.mayWait();
        for (int r = runCount - 1; r >= Math.max(0, runCount - LOOK_BACK); r--) {
            Run run = runs.get(r);
            if (run.counter == counter && run.inCallback == inCallback && (results == null || results == run.results)) {
                return r;
            }
        }
        beginRun(name, counter, inCallback, results);
        return runCount - 1;
    }

    private void beginRun(String name, CompletionCounter counter, boolean inCallback, @Nullable Span results) {
        if (runCount == runs.size()) {
            runs.add(new Run());
        }
        Run run = runs.get(runCount);
        CompletionCounter unfenced = engine.implicit().unfenced();
        // Storing a reference costs a collector barrier, and the name seldom changes.
        if (!name.equals(run.name)) {
            run.name = name;
        }
        run.results = results;
        run.inCallback = inCallback;
        runCount++;
        unfenced.expect();
        run.unfenced = unfenced;
        counter.expect();
        run.counter = counter;
    }

    private void fetch(int run, long offset, int nbytes) {
        if (fetchCount == fetches.length) {
            fetches = Arrays.copyOf(fetches, 2 * fetchCount);
        }
        fetches[fetchCount++] = offset;
        fetches[fetchCount++] = (long) run << Integer.SIZE | nbytes;
        answerBytes += Long.BYTES * BatchFrame.wordsOf(nbytes);
    }
}
