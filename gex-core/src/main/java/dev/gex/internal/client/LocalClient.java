package dev.gex.internal.client;

import dev.gex.Client;
import dev.gex.CollectiveTimeoutException;
import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Generation;
import dev.gex.GexException;
import dev.gex.HandlerSafeLock;
import dev.gex.JobStatus;
import dev.gex.Locality;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.WaitMode;
import dev.gex.internal.clientdata.WithClientData;
import dev.gex.internal.group.Group;
import dev.gex.internal.limits.SegmentLimits;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.progress.WaitLoop;
import dev.gex.internal.shutdown.Departures;
import dev.gex.internal.shutdown.Shutdown;
import dev.gex.internal.status.ClientMonitor;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Regrouping;
import dev.gex.spi.Setting;
import dev.gex.spi.SharedMemory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The client that users hold. */
public final class LocalClient extends WithClientData implements Client {
    private static final int MAX_STATUS = 255;

    private final String name;
    private final Bootstrap bootstrap;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Services services;
    private final LocalEndpoint endpoint;
    private final LocalTeam world;
    private final Lineage lineage;
    private final Departures departures;
    private final ClientMonitor monitor;

    /** Completes when the call that has begun to close this client returns. */
    private final CompletableFuture<Void> returned = new CompletableFuture<>();

    /** Whether the JVM is shutting down, so that a {@code close} which is under way cannot wait for the other ranks. */
    private volatile boolean mustGo;

    public LocalClient(
            String name,
            Bootstrap bootstrap,
            ClientContext context,
            SharedMemory memory,
            SegmentLimits limits,
            Lineage lineage,
            ClientMonitor monitor) {
        this.monitor = monitor;
        this.lineage = lineage;
        this.name = name;
        this.bootstrap = bootstrap;
        this.engine = context.engine();
        this.clientState = context.state();
        this.services = Services.on(this, context, memory, limits);
        this.departures = new Departures(context);
        this.endpoint = new LocalEndpoint(this);
        this.world = new LocalTeam(endpoint, new Group(bootstrap.rank(), bootstrap.size(), 0, 0));
    }

    public ClientState state() {
        return clientState;
    }

    Services services() {
        return services;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Team world() {
        return world;
    }

    @Override
    public Endpoint endpoint() {
        return endpoint;
    }

    @Override
    public Endpoint createEndpoint() {
        engine.checkCanCommunicate("createEndpoint");
        return engine.lockedGet(() -> new LocalEndpoint(this));
    }

    @Override
    public Segment createSegment(long nbytes) {
        engine.checkCanCommunicate("createSegment");
        return services.segments().allocate("createSegment", nbytes, true);
    }

    @Override
    public Segment createSegment(Memory memory) {
        engine.checkCanCommunicate("createSegment");
        return services.segments().adopt("createSegment", Span.of(memory));
    }

    @Override
    public Segment createSegment(Path file, boolean writable) {
        engine.checkCanCommunicate("createSegment");
        return services.segments().map("createSegment", file, writable);
    }

    @Override
    public long maxSegmentSize() {
        return services.segments().limits().maxSize();
    }

    @Override
    public Locality neighbourhood() {
        return services.context().topology().neighbourhood(clientState.rank());
    }

    @Override
    public Locality host() {
        return services.context().topology().host(clientState.rank());
    }

    @Override
    public Optional<String> getenv(String variable) {
        return bootstrap.consoleVariable(variable);
    }

    @Override
    public void poll() {
        engine.checkCanCommunicate("poll");
        engine.waits().activity().noteSuccess();
        engine.poll();
        clientState.check("poll");
    }

    @Override
    public void pollUntil(BooleanSupplier condition) {
        engine.checkCanCommunicate("pollUntil");
        engine.waits().await(Wait.USER, condition, "pollUntil");
    }

    @Override
    public boolean pollUntil(BooleanSupplier condition, Duration timeout) {
        engine.checkCanCommunicate("pollUntil");
        long nanos = WaitLoop.nanosOf(Objects.requireNonNull(timeout, "timeout"));
        return engine.waits().await(Wait.USER, condition, nanos, "pollUntil");
    }

    @Override
    public void defer(Runnable task) {
        if (!engine.isRestricted()) {
            clientState.check("defer");
        }
        engine.defer(Objects.requireNonNull(task, "task"));
    }

    @Override
    public void runProgress() {
        engine.checkUnrestricted("runProgress");
        engine.waits().runProgress();
    }

    @Override
    public boolean hasProgressThread() {
        return services.context().settings().get(Setting.PROGRESS_THREAD);
    }

    @Override
    public HandlerSafeLock createLock() {
        return engine.safeLocks().create();
    }

    @Override
    public List<Integer> failedRanks() {
        return clientState.failedPeers().stream().toList();
    }

    @Override
    public void awaitNbi() {
        engine.implicit().awaitAll();
    }

    @Override
    public void awaitNbi(EventCategory category) {
        engine.implicit().await(category);
    }

    @Override
    public boolean testNbi() {
        return engine.implicit().testAll();
    }

    @Override
    public boolean testNbi(EventCategory category) {
        return engine.implicit().test(category);
    }

    @Override
    public void beginAccessRegion() {
        engine.implicit().beginRegion();
    }

    @Override
    public Event endAccessRegion() {
        return engine.implicit().endRegion();
    }

    @Override
    public void setWaitMode(WaitMode mode) {
        engine.setWaitMode(Objects.requireNonNull(mode, "mode"));
    }

    @Override
    public void exit(int code) {
        if (code < 0 || code > MAX_STATUS) {
            throw new IllegalArgumentException(
                    clientState.message("exit", "the code %d is outside 0 to %d".formatted(code, MAX_STATUS)));
        }
        clientState.exitListeners().leaveIfInside();
        bootstrap.exit(code);
    }

    @Override
    public void abort(Throwable cause) {
        clientState.failJob("aborted with " + Objects.requireNonNull(cause, "cause"), cause);
        clientState.checkJob("abort");
    }

    @Override
    public void onExit(IntConsumer listener) {
        clientState.exitListeners().add(Objects.requireNonNull(listener, "listener"));
    }

    @Override
    public void onPeerFailure(Consumer<PeerFailedException> listener) {
        Objects.requireNonNull(listener, "listener");
        engine.locked(() -> engine.onPeerFailure(peer -> engine.runCallback(
                "a peer failure listener", () -> listener.accept(clientState.failureOf("poll", peer)))));
    }

    @Override
    public SortedMap<String, Long> counters() {
        SortedMap<String, Long> counts = services.context().counts();
        for (int rank = 0; rank < bootstrap.size(); rank++) {
            counts.putIfAbsent("to." + rank + ".messages", 0L);
            counts.putIfAbsent("to." + rank + ".bytes", 0L);
        }
        return counts;
    }

    @Override
    public JobStatus status() {
        return lineage.status();
    }

    @Override
    public CompletableFuture<JobStatus> onEnd() {
        return lineage.onEnd();
    }

    ClientMonitor monitor() {
        return monitor;
    }

    @Override
    public Generation generation() {
        return bootstrap.regrouping().map(Regrouping::generation).orElseGet(() -> {
            List<Integer> all = IntStream.range(0, bootstrap.size()).boxed().toList();
            return new Generation(0, all, all);
        });
    }

    @Override
    public List<Integer> waitingRanks() {
        return bootstrap.regrouping().map(Regrouping::waitingRanks).orElse(List.of());
    }

    @Override
    public boolean isRegrouping() {
        return bootstrap.regrouping().map(Regrouping::isWanted).orElse(false);
    }

    @Override
    public Client regroup() {
        try {
            return nextGeneration();
        } catch (GexException e) {
            if (e.getCause() instanceof CollectiveTimeoutException late) {
                throw new CollectiveTimeoutException(late.absentRanks(), String.valueOf(e.getMessage()));
            }
            throw e;
        }
    }

    private Client nextGeneration() {
        engine.checkUnrestricted("regroup");
        clientState.checkNotInTask("regroup");
        clientState.checkJob("regroup");
        Regrouping regrouping = bootstrap
                .regrouping()
                .orElseThrow(() -> new IllegalStateException(clientState.message(
                        "regroup", "only a job that joins by address or through its host can regroup; use shrink")));
        if (!lineage.beginRegrouping(this)) {
            throw new IllegalStateException(clientState.message("regroup", "the client is closed"));
        }
        List<GexException> lostCalls = new ArrayList<>();
        try {
            LocalClient next = lineage.succeed(this, regrouping, () -> {
                services.segments().keepContents();
                try {
                    shutdown(false).close(() -> false);
                } catch (GexException e) {
                    clientState.checkJob("regroup");
                    lostCalls.add(e);
                }
            });
            // A one-way call that has failed is no reason to drop out of the job. The next client reports it.
            lostCalls.forEach(next.engine.work()::fail);
            return next;
        } finally {
            returned.complete(null);
        }
    }

    @Override
    public void leave() {
        engine.checkUnrestricted("leave");
        clientState.checkNotInTask("leave");
        if (!lineage.isHeldByExit()) {
            depart(false);
        }
    }

    private void depart(boolean unlessAllClose) {
        LocalClient open = lineage.beginClosing(true);
        if (open != null) {
            try {
                if (bootstrap.announcesLeaving() || bootstrap.size() == 1) {
                    open.shutdown(false).leave(unlessAllClose);
                } else {
                    shutdown(false).leaveAndLinger(departures);
                }
            } finally {
                open.returned.complete(null);
            }
        } else if (isJvmShuttingDown()) {
            lineage.latest().awaitDeparture();
        }
    }

    /**
     * The JVM halts when its hooks return, which would cut another thread's departure short. With no launcher, that
     * thread's {@code close} becomes one too. A {@code close} that has returned early goes on, since the others count
     * on its segments.
     */
    private void awaitDeparture() {
        if (bootstrap.regrouping().isPresent() && !returned.isDone()) {
            mustGo = true;
            bootstrap.abandonFirstFence();
        }
        if (mustGo || clientState.isLeaving()) {
            returned.join();
        }
    }

    @Override
    public void close() {
        close(true);
    }

    /** Closes for a caller that knows that no exception is on its way out, and so never returns early. */
    public void closeWithAll() {
        close(false);
    }

    /** Fails the job because this rank's program has thrown, and closes. */
    public void closeAfter(Throwable thrown) {
        ClientState latest = lineage.latest().clientState;
        // A program's calls throw once a shutdown hook has begun to leave, and the others carry on without it anyway.
        if (!latest.isLeaving()) {
            latest.failJob("the program threw " + thrown, thrown);
        }
        try {
            closeWithAll();
        } catch (RuntimeException reported) {
            // A job that had failed already has another cause, which is worth keeping.
            if (reported.getCause() == null || reported.getCause().getCause() != thrown) {
                thrown.addSuppressed(reported);
            }
        }
    }

    private void close(boolean inDoubt) {
        engine.checkUnrestricted("close");
        clientState.checkNotInTask("close");
        if (lineage.isHeldByExit()) {
            return;
        }
        // With no launcher, usually only this JVM has been told to stop, and the others would never close.
        if (bootstrap.regrouping().isPresent() && isJvmShuttingDown()) {
            depart(true);
            return;
        }
        LocalClient open = lineage.beginClosing(false);
        if (open != null) {
            try {
                open.shutdown(inDoubt).close(() -> open.mustGo);
            } finally {
                open.returned.complete(null);
            }
        }
    }

    private static boolean isJvmShuttingDown() {
        try {
            Runtime.getRuntime().removeShutdownHook(new Thread(() -> {}));
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }

    /** Refuses users' calls from now on, and says whether this was the first time. */
    boolean beginClosing(boolean toLeave) {
        return clientState.beginClosing(toLeave);
    }

    private Shutdown shutdown(boolean inDoubt) {
        return new Shutdown(
                bootstrap,
                services.context(),
                services.closeProbe(),
                services.segments(),
                services.collectives(),
                inDoubt);
    }

    @Override
    public String toString() {
        return "Client[%s, rank %d of %d]".formatted(name, world.rank(), world.size());
    }
}
