package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** Requests to one rank that stay pending until its replies have come. Used under the router's lock. */
public abstract class Operation implements PendingSend {
    final Operations table;
    private final String name;
    private final int rank;
    private final CompletionCounter counter;
    private int id = -1;
    private boolean over;

    /** Whether an {@link Error} ended the call that started it, perhaps with no stack left on which to fail it. */
    boolean cutShort;

    /**
     * Makes an operation, which {@link Operations#start} then counts in {@code counter}.
     *
     * @param name the user's call, for errors
     */
    protected Operation(Operations table, String name, int rank, CompletionCounter counter) {
        this.table = table;
        this.name = name;
        this.rank = rank;
        this.counter = counter;
    }

    /** Sends what {@link FrameRouter#tryClaim} has room for, and says whether all has now gone. */
    protected abstract boolean sendRequests();

    /** Runs once, when the operation has been counted and before it sends. */
    protected void begun() {}

    /** Runs once, just before the counter hears of the end. */
    protected void ended(@Nullable GexException failure) {}

    @Override
    public final int rank() {
        return rank;
    }

    @Override
    public Lane lane() {
        return Lane.ONE_SIDED;
    }

    @Override
    public final boolean send() {
        return over || cutShort || sendRequests();
    }

    /** Returns the user's call. */
    public final String name() {
        return name;
    }

    /** Returns the number by which a reply names this operation to {@link Operations#find}. */
    public final int id() {
        return id;
    }

    public final void succeed() {
        end(null);
    }

    @Override
    public final void fail(GexException cause) {
        end(cause);
    }

    /** Fails the operation because of something that its target reported. */
    public final void fail(String problem) {
        end(new GexException(table.state().message(name, problem)));
    }

    final void begin(int newId) {
        id = newId;
        counter.expect();
        begun();
    }

    private void end(@Nullable GexException failure) {
        if (!over) {
            over = true;
            table.remove(id);
            ended(failure);
            counter.arrive(failure);
        }
    }
}
