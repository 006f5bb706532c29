package dev.gex.internal.shutdown;

import dev.gex.GexException;
import dev.gex.internal.attach.Segments;
import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Setting;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one rank out of its job, in two rounds. Each flushes what this rank has sent and then waits at the launcher for
 * the others, polling all the while. After the first every request has arrived, and after the second every reply.
 *
 * <p>The caller may be closing because it has thrown, and then the others may never follow. Nothing can tell. So if they
 * only wait, or take very long, the call returns and a background thread does the rest.
 */
public final class Shutdown {
    /** How long the others have to follow before they are asked why they do not. */
    private static final long PATIENCE_NANOS = 2_000_000_000L;

    private static final long LOOK_NANOS = 50_000_000;

    private final long start = System.nanoTime();
    private final Bootstrap bootstrap;
    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final FrameRouter router;
    private final CloseProbe closeProbe;
    private final Segments segments;
    private final long timeout;

    /** The conditions that have yet to hold, in order. They belong to the thread that is closing. */
    private final Queue<BooleanSupplier> steps = new ArrayDeque<>();

    private long nextLook = start + PATIENCE_NANOS;
    private long inquiredAt = start;
    private volatile long idleNanos = -1;

    public Shutdown(Bootstrap bootstrap, ClientContext context, CloseProbe closeProbe, Segments segments) {
        this.bootstrap = bootstrap;
        this.context = context;
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.closeProbe = closeProbe;
        this.segments = segments;
        this.timeout = context.settings().get(Setting.CLOSE_TIMEOUT).toNanos();
        steps.addAll(List.<BooleanSupplier>of(
                this::isQuiet, new Fence(), this::releaseLinksIfQuiet, new Fence(), this::isDrained));
    }

    public void run() {
        boolean handedOver = false;
        try {
            router.locked(router::endHandoffs);
            handedOver = !takeSteps(this::hasWaitedEnough) && handOver();
        } finally {
            if (!handedOver) {
                finish(this::failIfStranded);
            }
        }
        clientState.checkJobOnce("close");
    }

    /** Leaves the rest to a background thread, unless the JVM is ending already or has no thread to give. */
    private boolean handOver() {
        ExitGuard guard = new ExitGuard(clientState, () -> idleNanos);
        try {
            guard.install(bootstrap);
            // Its owner may free that memory as soon as this call returns.
            segments.discardUserMemory();
            context.threads().run("linger", () -> {
                try {
                    finish(guard::isWaiting);
                } finally {
                    guard.remove();
                }
            });
            return true;
        } catch (IllegalStateException | GexException | OutOfMemoryError cannot) {
            guard.remove();
            return false;
        }
    }

    /** A call that cannot return early, as in a shutdown hook, ends the job instead. Says that it goes on asking. */
    private boolean failIfStranded() {
        if (idleNanos > ExitGuard.IDLE_NANOS) {
            clientState.failJob(
                    "close cannot return, and the ranks that have not closed only wait, perhaps for it", null);
        }
        return true;
    }

    private void finish(BooleanSupplier keepsAsking) {
        try {
            takeSteps(() -> {
                if (keepsAsking.getAsBoolean()) {
                    look();
                } else {
                    idleNanos = -1;
                }
                return false;
            });
            bootstrap.report(context.counts());
        } finally {
            tearDown();
        }
    }

    /** Says whether it has got through. Leaving early would strand the other ranks, so an interrupt is kept for later. */
    private boolean takeSteps(BooleanSupplier leave) {
        engine.waits().awaitUninterruptibly(() -> isOver() || leave.getAsBoolean(), "close");
        return isOver();
    }

    private boolean isOver() {
        while (!steps.isEmpty()
                && !clientState.hasJobFailed()
                && steps.element().getAsBoolean()) {
            steps.remove();
        }
        return steps.isEmpty() || clientState.hasJobFailed();
    }

    /** It never has while its own operations are pending. Lending user memory, which it would have to end, it waits longer. */
    private boolean hasWaitedEnough() {
        look();
        if (!(steps.peek() instanceof Fence)) {
            return false;
        }
        boolean idle = idleNanos >= 0;
        boolean late = timeout > 0 && System.nanoTime() - start > timeout;
        return (idle && late) || ((idle || late) && !segments.hasUserMemory());
    }

    private void look() {
        long now = System.nanoTime();
        if (now - nextLook >= 0) {
            nextLook = now + LOOK_NANOS;
            engine.locked(() -> {
                closeProbe.advance(now);
                idleNanos = closeProbe.idleNanos(now);
                inquireAfter(closeProbe.silentRank(now), now);
            });
        }
    }

    /** A rank that computes and one that is stopped are both silent. The launcher can tell them apart. */
    private void inquireAfter(int rank, long now) {
        Duration limit = context.settings().get(Setting.PEER_TIMEOUT);
        if (rank >= 0 && !limit.isZero() && now - inquiredAt >= PATIENCE_NANOS) {
            inquiredAt = now;
            bootstrap.inquire(rank, limit);
        }
    }

    private boolean releaseLinksIfQuiet() {
        boolean quiet = isQuiet();
        if (quiet) {
            clientState.releaseLinks();
        }
        return quiet;
    }

    /** Queued replies can keep a poll from reading requests, so an empty poll counts only if none were queued before it. */
    private boolean isQuiet() {
        return router.contexts().areIdle()
                && engine.lockedGet(() -> router.lockedGet(router::isDrained)
                        && isDrained()
                        && router.lockedGet(
                                () -> context.operations().isEmpty() && router.isFlushed() && engine.isIdle()));
    }

    /** Waits for the lock, because a poll that merely failed to get it must not pass for an empty one. */
    private boolean isDrained() {
        return engine.lockedGet(engine::pollLocked) == 0 && engine.isIdle();
    }

    private void tearDown() {
        try {
            context.poller().stop();
            engine.locked(() -> {
                GexException closed =
                        new GexException(clientState.message("close", "the client closed with this pending"));
                engine.onStop(() -> router.locked(() -> {
                    context.operations().failAll(closed);
                    router.pending().failAll(closed);
                }));
                engine.stop();
                segments.close();
                context.directory().close();
                router.locked(router::close);
            });
        } finally {
            bootstrap.close();
        }
    }

    /** A wait at the launcher, on a thread of its own that starts at the first look. */
    private final class Fence implements BooleanSupplier {
        private BackgroundThreads.@Nullable Handle thread;
        private volatile boolean passed = bootstrap.size() == 1;

        @Override
        public boolean getAsBoolean() {
            if (passed) {
                if (thread != null) {
                    // It is about to end, and must not outlive the client.
                    thread.stop(() -> {});
                }
                return true;
            }
            if (thread == null) {
                try {
                    thread = context.threads().run("close", this::await);
                } catch (GexException | OutOfMemoryError noThread) {
                    clientState.failJob("close cannot start its thread: " + noThread, noThread);
                }
            }
            return false;
        }

        private void await() {
            try {
                bootstrap.fence();
            } catch (RuntimeException e) {
                clientState.jobFailed(e);
            }
            passed = true;
            engine.requestPoll();
        }
    }
}
