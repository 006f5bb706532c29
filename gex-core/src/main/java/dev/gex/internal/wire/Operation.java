package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * Requests to one rank that stay in the table of {@link Operations} until all have gone and been answered. Used under the
 * router's lock unless a method says otherwise.
 */
public abstract class Operation extends FragmentSender {
    private final Operations table;
    private final String name;
    private @Nullable CompletionCounter whole;
    private @Nullable CompletionCounter sourceCounter;
    private @Nullable CompletionCounter unfenced;
    private volatile boolean sourceFree;
    private int id;
    private long unanswered;
    private boolean suspended;
    private boolean over;

    /** Whether an {@link Error} ended the call that started it, perhaps with no stack left on which to fail it. */
    boolean cutShort;

    /** While a thread copies the unsent part, without the lock, nothing more is sent. */
    boolean copying;

    /**
     * Makes an operation on {@code nbytes}.
     *
     * @param name the user's call, for errors
     * @param source where it reads them, or null if it only fetches them
     */
    protected Operation(
            Operations table, String name, int rank, Lane lane, @Nullable Span source, long offset, long nbytes) {
        super(table.router(), rank, lane, source == null ? Span.EMPTY : source, offset, nbytes);
        this.table = table;
        this.name = name;
        if (source == null || nbytes == 0) {
            sourceFree = true;
        }
    }

    /** Takes an answer: a value, and {@code length} bytes at a native address. */
    protected void onAnswer(long value, long data, int length) {}

    /** Explains the value that came with a refusal. */
    protected String describeRefusal(long value) {
        return "rank %d refused it".formatted(rank());
    }

    /** Runs once, when the operation is in the table and before it sends. */
    protected void begun() {}

    /** Runs once, just before the counters hear of the end. */
    protected void ended(@Nullable GexException failure) {}

    /** Says whether quiescence and a close wait for the answer. */
    protected boolean isAwaited() {
        return true;
    }

    /** Returns the user's call. */
    public final String name() {
        return name;
    }

    /** Returns the number by which an answer names this operation, or 0 if it is not in the table. */
    public final int id() {
        return id;
    }

    /** Needs no lock. */
    public final boolean isSourceFree() {
        return sourceFree;
    }

    public final boolean isOver() {
        return over;
    }

    @Override
    public final boolean send() {
        if (over || cutShort || suspended) {
            return true;
        }
        if (!copying && super.send()) {
            answered(0);
            return true;
        }
        return over || suspended;
    }

    /** The copy of a source is charged apart, since it is made after the operation has been queued. */
    @Override
    public long copiedBytes() {
        return 0;
    }

    /** Sends no more until {@link #resume}, and holds up nothing that is queued behind it. */
    public final void suspend() {
        suspended = true;
    }

    public final void resume() {
        if (suspended && !over) {
            suspended = false;
            router.pending().defer(this);
        }
    }

    /** Counts so many of the {@linkplain #expect expected} answers. The last one is the operation's success. */
    public final void answered(long count) {
        unanswered -= count;
        if (unanswered == 0 && isAllSent()) {
            end(null);
        }
    }

    @Override
    public final void fail(GexException cause) {
        end(cause);
    }

    /** Fails the operation because of something that its target or its conduit reported. */
    public final void fail(String problem) {
        end(new GexException(table.engine().state().message(name, problem)));
    }

    /** Makes an operation that has no source and no counters, and is new or has succeeded, ready to start again. */
    protected final void reuse(int target) {
        restart(target);
        id = 0;
        over = false;
    }

    /** Notes that so many more answers are to come. An operation of the conduit's own counts bytes instead. */
    protected final void expect(long count) {
        unanswered += count;
    }

    /** Says whether this rank is leaving, and so sends without waiting for its target's consent. */
    protected final boolean isLeaving() {
        return table.engine().state().isLeaving();
    }

    protected final boolean isAnswered() {
        return unanswered == 0;
    }

    /** Writes the word that begins every request: an opcode, three bytes for its protocol, and the id. */
    protected final void writeFirstWord(long frame, int opcode, int detail) {
        Raw.putLong(frame, opcode | ((long) detail << Byte.SIZE) | ((long) id << Integer.SIZE));
    }

    @Override
    protected void onSent() {
        freeSource(null);
    }

    final void begin(int newId, @Nullable CompletionCounter counter, @Nullable CompletionCounter ofSource) {
        id = newId;
        if (counter != null) {
            counter.expect();
            whole = counter;
        }
        if (counter != null && lane() == Lane.ONE_SIDED) {
            CompletionCounter ofThread = table.engine().implicit().unfenced();
            ofThread.expect();
            unfenced = ofThread;
        }
        if (ofSource != null && !sourceFree) {
            ofSource.expect();
            sourceCounter = ofSource;
        }
        begun();
    }

    /** Returns how many bytes a copy would have to hold, or 0 if none would free the source. */
    final long copyableBytes() {
        return sourceFree || copying || isLent() ? 0 : unsent();
    }

    final void adopt(Span buffer) {
        if (over) {
            router.buffers().give(buffer);
        } else {
            router.pending().budget().charge(buffer.size());
            useCopy(buffer);
            freeSource(null);
        }
    }

    private void freeSource(@Nullable GexException failure) {
        if (!sourceFree) {
            sourceFree = true;
            if (sourceCounter != null) {
                sourceCounter.arrive(failure);
            }
        }
    }

    private void end(@Nullable GexException failure) {
        if (!over) {
            over = true;
            table.remove(id);
            router.pending().budget().charge(-dropCopy(failure == null));
            freeSource(failure);
            ended(failure);
            if (whole != null) {
                whole.arrive(failure);
            }
            if (unfenced != null) {
                unfenced.arrive(null);
            }
        }
    }
}
