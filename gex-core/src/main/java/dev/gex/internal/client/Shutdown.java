package dev.gex.internal.client;

import dev.gex.GexException;
import dev.gex.internal.progress.Health;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.spi.Bootstrap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Takes one rank out of its job, in two rounds. Each flushes what this rank has sent and then waits at the launcher for
 * the others, polling all the while. After the first every request has arrived, and after the second every reply.
 */
final class Shutdown {
    /** How long a rank that closes because it threw gives the others to follow. */
    private static final long PATIENCE_NANOS = 2_000_000_000L;

    private final long start = System.nanoTime();
    private final Bootstrap bootstrap;
    private final Fabric fabric;
    private final ProgressEngine engine;
    private final Health health;
    private final FrameRouter router;
    private boolean askedWhy;
    private boolean abandoned;

    Shutdown(Bootstrap bootstrap, Fabric fabric) {
        this.bootstrap = bootstrap;
        this.fabric = fabric;
        this.engine = fabric.engine();
        this.health = fabric.health();
        this.router = fabric.router();
    }

    /** Runs the rounds, and then {@code release}, under the lock, just before the conduits close. */
    void run(Runnable release) {
        // A failure that the user has already been shown is not thrown again.
        boolean failedBefore = health.hasJobFailed();
        try {
            router.locked(router::endHandoffs);
            for (int round = 0; round < 2; round++) {
                pollUntil(this::isQuiet);
                fence();
            }
            pollUntil(this::isDrained);
            if (!abandoned) {
                bootstrap.report(fabric.counts());
            }
        } finally {
            tearDown(release);
        }
        if (!failedBefore) {
            health.checkJob("close");
        }
    }

    private void fence() {
        if (isOver() || bootstrap.size() == 1) {
            return;
        }
        AtomicBoolean passed = new AtomicBoolean();
        fabric.threads().run("close", () -> {
            try {
                bootstrap.fence();
            } catch (RuntimeException e) {
                health.jobFailed(e);
            }
            passed.set(true);
            engine.requestPoll();
        });
        pollUntil(passed::get);
    }

    /** Leaving early would strand the other ranks, so an interrupt is kept for later. */
    private void pollUntil(BooleanSupplier condition) {
        engine.waits().awaitUninterruptibly(() -> isOver() || condition.getAsBoolean(), "close");
    }

    private boolean isOver() {
        if (!askedWhy && System.nanoTime() - start > PATIENCE_NANOS) {
            askedWhy = true;
            abandoned = Unwinding.isUnderWay();
        }
        return abandoned || health.hasJobFailed();
    }

    private boolean isQuiet() {
        return isDrained()
                && router.contexts().areIdle()
                && engine.lockedGet(() ->
                        router.lockedGet(() -> fabric.operations().isEmpty() && router.isFlushed() && engine.isIdle()));
    }

    /** Waits for the lock, because a poll that merely failed to get it must not pass for an empty one. */
    private boolean isDrained() {
        return engine.lockedGet(engine::pollLocked) == 0 && engine.isIdle();
    }

    private void tearDown(Runnable release) {
        try {
            fabric.poller().stop();
            engine.locked(() -> {
                GexException closed = new GexException(health.message("close", "the client closed with this pending"));
                engine.onStop(() -> router.locked(() -> {
                    fabric.operations().failAll(closed);
                    router.pending().failAll(closed);
                }));
                engine.stop();
                release.run();
                fabric.directory().close();
                router.locked(router::close);
            });
        } finally {
            if (abandoned) {
                bootstrap.abandon();
            } else {
                bootstrap.close();
            }
        }
    }
}
