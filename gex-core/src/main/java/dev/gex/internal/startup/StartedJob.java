package dev.gex.internal.startup;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.Job;
import dev.gex.JobStatus;
import dev.gex.internal.client.LocalClient;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.FailedPeers;
import dev.gex.spi.Failures;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** The handle of a job whose other ranks this JVM has started, as threads or as processes. */
final class StartedJob implements Job {
    /** How long the other ranks have to end after a failure. In a healthy job they take as long as they like. */
    private static final long GRACE_NANOS = 5_000_000_000L;

    private final Client client;

    /** The state of the first generation. Only {@link Client#status} follows a regrouping. */
    private final ClientState firstState;

    private final Ranks others;
    private final Runnable reaper;
    private final AtomicBoolean closed = new AtomicBoolean();

    @FunctionalInterface
    interface Ranks {
        /** Waits for at most so long, and says whether all have ended. */
        boolean await(long nanos) throws InterruptedException;
    }

    /** Makes a handle. {@code reaper} returns once no other rank is left, and throws if one has failed. */
    StartedJob(Client client, Ranks others, Runnable reaper) {
        this.client = client;
        this.firstState = ((LocalClient) client).state();
        this.others = others;
        this.reaper = reaper;
    }

    @Override
    public Client client() {
        return client;
    }

    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        RuntimeException first = null;
        for (Runnable step : List.<Runnable>of(client::close, this::awaitOthers, reaper)) {
            try {
                step.run();
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
    }

    /** The survivors of a failed rank are healthy until they have closed, and a rank that has left has not failed. */
    private boolean hasFailed() {
        JobStatus status = client.status();
        FailedPeers gone = firstState.failedPeers();
        return status.cause().isPresent()
                || (status.state() == JobStatus.State.CLOSED
                        && gone.stream().anyMatch(rank -> !Failures.LEFT.equals(gone.reason(rank))));
    }

    /** An interrupt that was set before does not shorten the wait, as it does not that of {@link Client#close}. */
    private void awaitOthers() {
        boolean interrupted = Thread.interrupted();
        try {
            for (boolean logged = false, failed = hasFailed(); !others.await(GRACE_NANOS); failed = hasFailed()) {
                if (failed) {
                    client.abort(new GexException("a rank has failed, and other ranks have not ended"));
                }
                if (!logged && client.status().state() == JobStatus.State.CLOSED && !hasFailed()) {
                    logged = true;
                    LoggerFactory.getLogger(StartedJob.class)
                            .info(firstState.message("Job.close", "all ranks have closed, but some still run"));
                }
            }
        } catch (InterruptedException e) {
            interrupted = true;
            client.abort(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
