package dev.gex.internal.client;

import dev.gex.GexException;
import dev.gex.JobStatus;
import dev.gex.PeerFailedException;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Regrouping;
import dev.gex.spi.Setting;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The clients that one call of {@code Gex.init} leads to, one for each generation of the job. */
@SuppressWarnings("ReferenceEquality") // Each regrouping has a future of its own.
public final class Lineage {
    private final BiFunction<Bootstrap, Lineage, LocalClient> starter;

    /** Incomplete while a client is starting. If that fails, it is completed with the closed one before it. */
    private volatile CompletableFuture<LocalClient> latest = new CompletableFuture<>();

    /** The latest client that has started. */
    private volatile @Nullable LocalClient started;

    /** Why the last regrouping has led to no client, if it has not. */
    private volatile @Nullable Throwable failure;

    /** Makes a lineage whose clients {@code starter} starts, collectively. */
    public Lineage(BiFunction<Bootstrap, Lineage, LocalClient> starter) {
        this.starter = starter;
    }

    /** Starts the first client. */
    public LocalClient begin(Bootstrap bootstrap) {
        LocalClient first = start(bootstrap);
        latest.complete(first);
        return first;
    }

    /** Returns the latest client, once any regrouping that is under way has ended. */
    LocalClient latest() {
        return latest.join();
    }

    /**
     * Says whether code that the latest client runs is in {@link System#exit}. It then holds what a shutdown hook would
     * need to close that client, and waits for the hook.
     */
    boolean isHeldByExit() {
        return Objects.requireNonNull(started).services().context().engine().isHeldByExit();
    }

    /** Returns the status of the latest client, without waiting for a regrouping. */
    JobStatus status() {
        CompletableFuture<LocalClient> seen = latest;
        boolean settled = seen.isDone();
        JobStatus status = (settled ? seen.join() : Objects.requireNonNull(started))
                .monitor()
                .status();
        if (settled && seen == latest) {
            return failure == null || status.cause().isPresent()
                    ? status
                    : withState(status, JobStatus.State.ABORTED, failure);
        }
        return withState(status, JobStatus.State.REGROUPING, null);
    }

    private static JobStatus withState(JobStatus status, JobStatus.State state, @Nullable Throwable cause) {
        return new JobStatus(state, status.members(), status.conduit(), status.encrypted(), Optional.ofNullable(cause));
    }

    /** Returns a future for the end of a client that no other follows. A user's code never runs on the thread that ends it. */
    CompletableFuture<JobStatus> onEnd() {
        CompletableFuture<LocalClient> seen = latest;
        Supplier<CompletableFuture<JobStatus>> afterwards =
                () -> seen == latest ? CompletableFuture.completedFuture(status()) : onEnd();
        CompletableFuture<Void> end =
                seen.thenCompose(client -> client.monitor().end());
        return end.isDone() ? afterwards.get() : end.thenComposeAsync(ended -> afterwards.get());
    }

    /** Begins to close the latest client and returns it, or returns null if another call has. */
    @Nullable
    LocalClient beginClosing(boolean toLeave) {
        while (true) {
            CompletableFuture<LocalClient> seen = latest;
            LocalClient client = seen.join();
            synchronized (this) {
                if (seen == latest) {
                    return client.beginClosing(toLeave) ? client : null;
                }
            }
        }
    }

    /** Begins to close the latest client for a regrouping, and says whether it was open. If so, {@link #succeed} must follow. */
    synchronized boolean beginRegrouping(LocalClient client) {
        boolean wasOpen = client.beginClosing(false);
        if (wasOpen) {
            latest = new CompletableFuture<>();
        }
        return wasOpen;
    }

    /** Has {@code closing} close the client of {@code regrouping}, and starts that of the next generation. */
    LocalClient succeed(LocalClient old, Regrouping regrouping, Runnable closing) {
        CompletableFuture<LocalClient> result = latest;
        Duration timeout = old.services().context().settings().get(Setting.COLLECTIVE_TIMEOUT);
        try {
            regrouping.announce(timeout);
            closing.run();
            result.complete(startNext(regrouping, timeout));
        } catch (RuntimeException | Error e) {
            failure = e;
            throw e;
        } finally {
            if (result.complete(old)) {
                regrouping.abandon();
            }
        }
        return result.join();
    }

    /** A start that fails takes its newcomers with it, and perhaps a survivor. The rest then try again without them. */
    private LocalClient startNext(Regrouping first, Duration timeout) {
        for (Regrouping last = first; ; last.announce(timeout)) {
            Bootstrap next = last.awaitNext();
            last = next.regrouping().orElseThrow();
            try {
                return start(next);
            } catch (GexException | IllegalArgumentException | IllegalStateException e) {
                if (!(e instanceof PeerFailedException)
                        && last.generation().newcomers().isEmpty()) {
                    throw e;
                }
                LoggerFactory.getLogger(Lineage.class)
                        .warn(
                                "Generation {} of the job cannot start, so another is tried: {}",
                                last.generation().number(),
                                e.getMessage());
            }
        }
    }

    private LocalClient start(Bootstrap bootstrap) {
        LocalClient client = starter.apply(bootstrap, this);
        bootstrap.regrouping().ifPresent(Regrouping::settle);
        started = client;
        return client;
    }
}
