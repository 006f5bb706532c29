package dev.gex.internal.status;

import dev.gex.JobStatus;
import dev.gex.JobStatus.State;
import dev.gex.internal.memory.Prerequisites;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.FailedPeers;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Failures;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client's status. It hears of each change on the thread that reports it, and so takes no lock. */
public final class ClientMonitor {
    private final ClientContext context;
    private final ClientState clientState;
    private final String conduit;
    private final boolean encrypted;
    private final boolean supervised;
    private final AtomicInteger loggedFailures = new AtomicInteger();
    private final AtomicBoolean loggedEnd = new AtomicBoolean();
    private final CompletableFuture<Void> end = new CompletableFuture<>();

    /** Makes a monitor. It logs nothing for a rank that is {@code supervised}, since its launcher says the same. */
    public ClientMonitor(ClientContext context, String conduit, boolean encrypted, boolean supervised) {
        this.context = context;
        this.clientState = context.state();
        this.conduit = conduit;
        this.encrypted = encrypted;
        this.supervised = supervised;
    }

    /** Makes the MBean server ahead of time, for a process that is about to join other ranks by address. */
    public static void prepare(Settings settings) {
        if (settings.get(Setting.JMX) != Setting.Jmx.NO && Prerequisites.hasModule("java.management")) {
            ClientBean.makeServer();
        }
    }

    /** Begins to watch a client that has started, and publishes it. */
    public void start(String name) {
        clientState.watch(this::onChange);
        onChange();
        Setting.Jmx jmx = context.settings().get(Setting.JMX);
        if (jmx != Setting.Jmx.NO && Prerequisites.hasModule("java.management")) {
            // To make the JVM's MBean server takes a tenth of a second, which a batch job would pay for nothing.
            boolean isService = !supervised && context.topology().size() > 1;
            if (jmx == Setting.Jmx.YES || isService || ClientBean.hasServer()) {
                ClientBean.publish(name, this, context);
            }
        } else if (jmx == Setting.Jmx.YES) {
            logger().warn("The setting jmx needs the module java.management, which this Java runtime lacks");
        }
    }

    public JobStatus status() {
        Optional<Throwable> cause = Optional.ofNullable(clientState.failure());
        State state = cause.isPresent()
                ? State.ABORTED
                : clientState.isClosed() ? State.CLOSED : clientState.isClosing() ? State.CLOSING : State.RUNNING;
        return new JobStatus(
                state,
                IntStream.range(0, context.topology().size())
                        .filter(rank -> !clientState.hasFailed(rank))
                        .boxed()
                        .toList(),
                conduit,
                encrypted,
                cause);
    }

    /** Returns the client's end. It completes under locks, so a user's code must be chained to it asynchronously. */
    public CompletableFuture<Void> end() {
        return end;
    }

    private void onChange() {
        FailedPeers failed = clientState.failedPeers();
        for (int next; !supervised && (next = loggedFailures.get()) < failed.size(); ) {
            if (loggedFailures.compareAndSet(next, next + 1)) {
                logLoss(failed.get(next), String.valueOf(failed.reason(failed.get(next))));
            }
        }
        RuntimeException cause = clientState.failure();
        if (cause != null && !supervised && !loggedEnd.getAndSet(true)) {
            logger().warn(
                            "rank " + clientState.rank() + ": the job has ended: " + cause.getMessage(),
                            cause.getCause());
        }
        if (clientState.isOver()) {
            end.complete(null);
        }
    }

    private void logLoss(int peer, String reason) {
        String line = "rank " + clientState.rank() + ": rank " + peer + " " + reason;
        if (reason.equals(Failures.LEFT)) {
            logger().info(line);
        } else {
            logger().warn(line);
        }
    }

    /** A logger is fetched only when there is something to say, because without a backend SLF4J complains. */
    private static Logger logger() {
        return LoggerFactory.getLogger(ClientMonitor.class);
    }
}
