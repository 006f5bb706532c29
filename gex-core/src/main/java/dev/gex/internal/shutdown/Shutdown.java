package dev.gex.internal.shutdown;

import dev.gex.GexException;
import dev.gex.internal.attach.Segments;
import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Setting;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Takes one rank out of its job, in rounds. In each round the rank finishes its work and flushes what it has sent, and then
 * waits for the others at a fence in the launcher, polling all the while. So what was sent before one round has been
 * handled before the next. The last round is the first for which no rank has sent a message since the round before.
 *
 * <p>The caller may be closing because it has thrown an exception, and then the other ranks may never close. There is no
 * way to tell. So if they are all blocked in waits, the call returns and a background thread does the rest. That guess
 * decides only which thread serves them: nothing is released, and nothing fails, because of it.
 */
public final class Shutdown {
    /** How long the other ranks have to close before they are probed. */
    private static final long FIRST_CHECK_NANOS = 1_000_000_000L;

    /** How long they must all have been blocked for {@code close} to return early. */
    private static final long BLOCKED_NANOS = 2_000_000_000L;

    private static final long CHECK_INTERVAL_NANOS = 50_000_000;

    private final long start = System.nanoTime();
    private final Bootstrap bootstrap;
    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final FrameRouter router;
    private final CloseProbe closeProbe;
    private final Segments segments;
    private final ProgressEngine.Task collectives;
    private final long timeout;
    private final boolean inDoubt;
    private final CloseReport report;

    /** The conditions that have yet to hold, in order. Only the thread that is closing uses them. */
    private final Queue<BooleanSupplier> steps = new ArrayDeque<>();

    private long nextCheck = start + FIRST_CHECK_NANOS;

    /** How many messages this rank had sent when it last found itself quiet, and whether that is more than the time before. */
    private long sent;

    private boolean hasSentSince;

    private boolean probes = true;

    /** Whether the last fence has been passed. */
    private boolean isAgreed;

    /** Null until this rank has arrived at the second fence. */
    private @Nullable LateLinkFailures lateLinks;

    /** For how long all ranks that have not closed have been blocked, or -1 if they are not. */
    private long blockedNanos = -1;

    /** Prepares to close. The caller is in doubt if an exception may be on its way out, and may then return early. */
    public Shutdown(
            Bootstrap bootstrap,
            ClientContext context,
            CloseProbe closeProbe,
            Segments segments,
            ProgressEngine.Task collectives,
            boolean inDoubt) {
        this.collectives = collectives;
        this.inDoubt = inDoubt;
        this.report = new CloseReport(inDoubt, context.settings().get(Setting.STALL_REPORT));
        this.bootstrap = bootstrap;
        this.context = context;
        this.engine = context.engine();
        this.clientState = context.state();
        this.router = context.router();
        this.closeProbe = closeProbe;
        this.segments = segments;
        this.timeout = context.settings().get(Setting.CLOSE_TIMEOUT).toNanos();
    }

    /**
     * Closes together with all other ranks. If {@code mustGo} comes to hold before they have all begun to, it does
     * {@link #leave} instead. Whoever makes it hold then calls {@link Bootstrap#abandonFirstFence}.
     */
    public void close(BooleanSupplier mustGo) {
        steps.add(() -> mustGo.getAsBoolean() || isSettled());
        steps.add(new Fence(always(bootstrap::fence), again -> {
            if (mustGo.getAsBoolean()) {
                clientState.beginLeaving();
                addDeparture(true);
            } else {
                endRound(again);
            }
        }));
        run(inDoubt ? this::shouldReturnEarly : null);
    }

    /**
     * Leaves the job alone. The rank finishes its own operations, serves the others until they have let it go, and flushes its last
     * replies. With {@code unlessAllClose}, it closes instead if it finds all others closing.
     */
    public void leave(boolean unlessAllClose) {
        addDeparture(unlessAllClose);
        run(null);
    }

    private void addDeparture(boolean unlessAllClose) {
        steps.add(this::hasFinishedOwnWork);
        steps.add(new Fence(() -> bootstrap.announceLeaving(unlessAllClose), goes -> {
            clientState.onLeaveAnswered(goes);
            if (goes) {
                steps.add(this::hasSentAll);
                steps.add(new Fence(always(bootstrap::leave), unused -> {}));
            } else {
                addRound();
            }
        }));
    }

    /**
     * Does {@link #leave} under a launcher that passes no news, and whose fences need every process. So a background thread
     * stays for the others' {@code close}. It also takes over if a neighbour, which hears only in a poll, does not answer.
     */
    public void leaveAndLinger(Departures departures) {
        probes = false;
        steps.add(this::hasFinishedOwnWork);
        steps.add(always(departures::announceLeaving));
        steps.add(departures::isLetGo);
        steps.add(always(() -> clientState.onLeaveAnswered(true)));
        steps.add(this::hasSentAll);
        steps.add(always(departures::announceLeft));
        steps.add(new Fence(always(bootstrap::fence), this::followRounds));
        run(() -> steps.peek() instanceof Fence
                || (System.nanoTime() - start > 2 * Departures.CALL_NANOS
                        && router.lockedGet(context.operations()::isEmpty)
                        && !segments.hasUserMemory()));
    }

    private void followRounds(boolean again) {
        if (again) {
            steps.add(new Fence(() -> bootstrap.fenceAny(false), this::followRounds));
        }
    }

    private static BooleanSupplier always(Runnable action) {
        return () -> {
            action.run();
            return true;
        };
    }

    /** Takes the steps. Once {@code returnsEarly} holds, a background thread takes the rest. */
    private void run(@Nullable BooleanSupplier returnsEarly) {
        boolean handedOver = false;
        try {
            handedOver = returnsEarly != null && !takeSteps(returnsEarly) && handOver();
        } finally {
            if (!handedOver) {
                finish();
            }
        }
        clientState.checkJobOnce("close");
        GexException lost = handedOver ? null : engine.work().takeFailure();
        if (lost != null) {
            throw lost;
        }
    }

    /** Leaves the remaining steps to a background thread. Returns false if the JVM is ending or cannot start one. */
    private boolean handOver() {
        ExitGuard guard = new ExitGuard(clientState);
        try {
            guard.install(bootstrap);
            context.threads().run("linger", () -> {
                try {
                    takeSteps(() -> false);
                    // No call is left that could throw it.
                    GexException lost = engine.work().takeFailure();
                    if (lost != null) {
                        clientState.failJob("after close had returned: " + lost.getMessage(), lost);
                    }
                    finish();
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

    /** Takes the remaining steps and releases everything. */
    private void finish() {
        try {
            takeSteps(() -> false);
            bootstrap.report(context.counts());
        } finally {
            tearDown();
        }
    }

    /**
     * Takes steps until none is left or {@code leave} holds, and says whether none is left. The other ranks depend on
     * this one, so an interrupt does not end the wait, and stays set.
     */
    private boolean takeSteps(BooleanSupplier leave) {
        engine.waits()
                .await(
                        Wait.CLEAN_UP,
                        () -> {
                            if (isOver()) {
                                return true;
                            }
                            checkOthers();
                            return leave.getAsBoolean();
                        },
                        "close");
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

    /**
     * Says whether {@code close} should return before the other ranks have closed. It never does while this rank's own
     * operations are pending, or with a segment of user memory, which its owner could then free or reuse.
     */
    private boolean shouldReturnEarly() {
        return steps.peek() instanceof Fence
                && (blockedNanos >= BLOCKED_NANOS || (timeout > 0 && System.nanoTime() - start > timeout))
                && !segments.hasUserMemory();
    }

    private void checkOthers() {
        long now = System.nanoTime();
        if (probes && now - nextCheck >= 0) {
            nextCheck = now + CHECK_INTERVAL_NANOS;
            String whom = engine.lockedGet(() -> {
                closeProbe.advance(now);
                blockedNanos = closeProbe.blockedNanos(now);
                return engine.work().isIdle() ? closeProbe.describe() : "remote calls are still unfinished here";
            });
            String problem = report.next(now - start, blockedNanos, whom);
            if (problem != null) {
                LoggerFactory.getLogger(Shutdown.class).warn(clientState.message("close", problem));
            }
            if (lateLinks != null && !isAgreed) {
                lateLinks.reportOverdue(now);
            }
        }
    }

    /** Adds a round that may be the last. From its fence on, this rank may need its links no more. */
    private void addRound() {
        // All ranks are closing by now, so each started collective either ends or is found to lack a member.
        steps.add(() -> engine.lockedGet(collectives::isIdle));
        steps.add(this::isSettled);
        steps.add(() -> {
            if (lateLinks == null) {
                lateLinks = new LateLinkFailures(clientState, context.settings().get(Setting.PEER_TIMEOUT));
            }
            return true;
        });
        steps.add(new Fence(() -> bootstrap.fenceAny(hasSentSince), this::endRound));
    }

    private void endRound(boolean again) {
        if (again || (bootstrap.size() == 1 && hasSentSince)) {
            addRound();
        } else {
            isAgreed = true;
            steps.add(this::isDrained);
        }
    }

    /**
     * Unlike {@link #isQuiet}, this can become true while other ranks go on sending. It depends on their polls, so it
     * gets only a while. What is left then is sent once they know of the departure.
     */
    private boolean hasFinishedOwnWork() {
        return router.contexts().areIdle()
                && (System.nanoTime() - start >= Departures.CALL_NANOS
                        || (engine.sendBuffers().drain()
                                && !router.lockedGet(() -> context.operations().hasAny(rank -> true, true))
                                && engine.lockedGet(collectives::isIdle)));
    }

    private boolean hasSentAll() {
        router.locked(() -> context.operations().stopHoldingBack(rank -> true));
        return isQuiet();
    }

    /** Says whether this rank is quiet, with no message sent during the test, and if so notes what it has sent. */
    private boolean isSettled() {
        long before = countSent();
        if (!isQuiet() || countSent() != before) {
            return false;
        }
        hasSentSince = before != sent;
        sent = before;
        return true;
    }

    private long countSent() {
        return router.lockedGet(() -> IntStream.range(0, bootstrap.size())
                .mapToLong(router.traffic()::messagesTo)
                .sum());
    }

    /** Queued replies can keep a poll from reading requests, so an empty poll counts only if none were queued before it. */
    private boolean isQuiet() {
        return router.contexts().areIdle()
                && engine.lockedGet(() -> router.lockedGet(router::isDrained)
                        && isDrained()
                        && context.isIdle()
                        && router.lockedGet(router::isFlushed));
    }

    /** Polls once and says whether there was nothing to do. It waits for the lock, so that the poll really happens. */
    private boolean isDrained() {
        return engine.lockedGet(engine::pollLocked) == 0 && engine.isIdle();
    }

    private void tearDown() {
        try {
            context.poller().stop();
            segments.endSingleCopies();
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

    /** A fence in the launcher. Its call blocks, so it runs on a thread that starts when the step is first tested. */
    private final class Fence implements BooleanSupplier {
        private final BooleanSupplier call;
        private final Consumer<Boolean> then;
        private BackgroundThreads.@Nullable Handle thread;
        private boolean answer;
        private volatile boolean passed = bootstrap.size() == 1;

        /** Makes a step of a call, whose answer {@code then} gets. A rank that is alone needs no call, and takes it for false. */
        Fence(BooleanSupplier call, Consumer<Boolean> then) {
            this.then = then;
            this.call = call;
        }

        @Override
        public boolean getAsBoolean() {
            if (passed) {
                if (thread != null) {
                    // The thread is about to end, and must not outlive the client.
                    thread.stop(() -> {});
                }
                then.accept(answer);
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
                answer = call.getAsBoolean();
            } catch (RuntimeException e) {
                clientState.jobFailed(e);
            }
            passed = true;
            engine.requestPoll();
        }
    }
}
