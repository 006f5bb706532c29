package dev.gex.runtime;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future whose {@code join} and {@code get} poll, as do those of the stages that are built on it. */
class PollingFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    private final RemoteCalls calls;
    private final ProgressEngine engine;
    private final String operation;

    /** How often the program has found this future pending. It is only a hint, so races do no harm. */
    private byte asked;

    /**
     * All waits for this future share one completion, since a stage cannot be removed when a wait times out. A
     * race only makes a spare one.
     */
    private volatile @Nullable Completion shared;

    PollingFuture(RemoteCalls calls, String operation) {
        this.calls = calls;
        this.engine = calls.service.engine();
        this.operation = operation;
    }

    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        return new PollingFuture<>(calls, operation);
    }

    @Override
    public boolean isDone() {
        noteAsked();
        return super.isDone();
    }

    @Override
    public T getNow(T valueIfAbsent) {
        noteAsked();
        return super.getNow(valueIfAbsent);
    }

    @Override
    public T join() {
        await(null);
        try {
            return super.join();
        } catch (CompletionException e) {
            acknowledge(e);
            throw e;
        }
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        awaitInterruptibly(null);
        try {
            return super.get();
        } catch (ExecutionException e) {
            acknowledge(e);
            throw e;
        }
    }

    @Override
    public T get(long limit, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        awaitInterruptibly(Duration.ofNanos(unit.toNanos(limit)));
        if (!super.isDone()) {
            throw new TimeoutException(engine.state().message(operation, "there is no result yet"));
        }
        return get();
    }

    /** Says whether the program seems to wait for it in a loop. */
    final boolean isAskedAbout() {
        return asked > 1;
    }

    private void awaitInterruptibly(@Nullable Duration limit) throws InterruptedException {
        try {
            await(limit);
        } catch (GexException e) {
            if (Interrupts.caused(e) && Thread.interrupted()) {
                throw new InterruptedException(e.getMessage());
            }
            throw e;
        }
    }

    private void await(@Nullable Duration limit) {
        if (super.isDone()) {
            return;
        }
        engine.checkCanCommunicate(operation);
        if (limit == null && engine.waits().pollBriefly(super::isDone)) {
            return;
        }
        Completion done = completion();
        calls.protocol.block(limit == null ? done::await : () -> done.await(limit));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The stage only ends the waits.
    private Completion completion() {
        Completion earlier = shared;
        if (earlier != null) {
            return earlier;
        }
        Completion done = new Completion(engine, operation);
        done.expect();
        whenComplete((value, failure) -> {
            shared = null;
            done.arrive(null);
        });
        shared = done;
        return done;
    }

    private void noteAsked() {
        if (asked < 2) {
            asked++;
        }
    }

    /** The user has now been told of a failed rank, so {@code pollUntil} need not throw for it. */
    private void acknowledge(Exception thrown) {
        if (thrown.getCause() instanceof PeerFailedException failure) {
            engine.state().failedPeers().acknowledge(failure.rank());
        }
    }
}
