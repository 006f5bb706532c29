package dev.gex.launch;

import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A process's connection to its launcher. It outlives each client, so that the process can start another. */
final class LauncherSession {
    /** Launchers drop the output that they have not yet forwarded when a job is aborted. */
    private static final long OUTPUT_GRACE_MILLIS = 200;

    /** How long a rank that has aborted the job waits to be killed, before it halts by itself. */
    private static final long KILL_GRACE_MILLIS = 10_000;

    /** How long a rank that calls exit waits for all the others to call it too. */
    private static final long EXIT_GRACE_MILLIS = 2_000;

    private final LauncherClient launcher;
    private final AtomicInteger openClients = new AtomicInteger();
    private final AtomicBoolean aborting = new AtomicBoolean();
    private volatile boolean leftTogether;
    private volatile boolean exitedTogether;
    private volatile Runnable shutdownAction = () -> {};
    private volatile boolean ending;
    private int exchanges;

    /** The clients that are closing in the background, oldest first. */
    private final Queue<ClientBootstrap> closingClients = new ConcurrentLinkedQueue<>();

    LauncherSession(LauncherClient launcher) {
        this.launcher = launcher;
    }

    Bootstrap join() {
        openClients.incrementAndGet();
        return new ClientBootstrap();
    }

    /** Runs as the JVM ends. */
    void onJvmShutdown() {
        ending = true;
        if (!aborting.get()) {
            shutdownAction.run();
            closingClients.forEach(member -> member.exitDelay.run());
        }
        if (exitedTogether || (openClients.get() == 0 && leftTogether && !aborting.get())) {
            launcher.leaveNormally();
        } else if (aborting.get()) {
            // The thread that is ending the job needs the JVM for a little longer.
            pause(EXIT_GRACE_MILLIS + 2 * OUTPUT_GRACE_MILLIS);
        } else {
            letOutputDrain();
            launcher.leaveAbnormally();
        }
    }

    private synchronized List<byte[]> exchange(byte[] mine) {
        // The shared-memory store of PMIx 4.2 can lose the value that follows an empty one under a key of four letters.
        return exchange("gex.exchange." + exchanges++, mine);
    }

    private synchronized List<byte[]> exchange(String key, byte[] mine) {
        return KeyValueExchange.allGather(launcher, key, mine);
    }

    private synchronized void barrier() {
        launcher.barrier();
    }

    /**
     * Slurm reports an abort as a failure, whatever its status. So where every rank calls exit, as GASNet-1 programs
     * do at their end, all leave in good order with rank 0's status. A rank that meets this barrier with another
     * purpose has not put the key, so the exchange then fails or runs out of time.
     */
    private void exitWith(int status) {
        Thread.interrupted();
        Integer agreed = CompletableFuture.supplyAsync(
                        () -> Byte.toUnsignedInt(
                                exchange("exit", new byte[] {(byte) status}).get(0)[0]),
                        task -> new Thread(task, "gex-exit").start())
                .orTimeout(EXIT_GRACE_MILLIS, TimeUnit.MILLISECONDS)
                .exceptionally(notAll -> null)
                .join();
        if (agreed == null) {
            endJob(status);
        } else {
            exitedTogether = true;
            System.exit(agreed);
        }
    }

    private void endJob(int status) {
        try {
            letOutputDrain();
            launcher.abort(status);
            pause(KILL_GRACE_MILLIS);
        } finally {
            Runtime.getRuntime().halt(status);
        }
    }

    private static void letOutputDrain() {
        System.out.flush();
        System.err.flush();
        pause(OUTPUT_GRACE_MILLIS);
    }

    private static void pause(long millis) {
        Thread.interrupted();
        try {
            TimeUnit.MILLISECONDS.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** One client's use of the session. */
    private final class ClientBootstrap implements Bootstrap {
        private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
        private volatile boolean fenced;
        private volatile Runnable exitDelay = () -> {};

        @Override
        public int rank() {
            return launcher.rank();
        }

        @Override
        public int size() {
            return launcher.size();
        }

        @Override
        public List<byte[]> allGather(byte[] mine) {
            awaitTurn();
            fenced = false;
            return exchange(mine);
        }

        @Override
        public void fence() {
            awaitTurn();
            barrier();
            fenced = true;
        }

        @Override
        public boolean fenceAny(boolean mine) {
            boolean any = Bootstrap.super.fenceAny(mine);
            fenced = true;
            return any;
        }

        @Override
        public boolean isSupervised() {
            return true;
        }

        @Override
        public void reportTo(Failures failures) {
            // These launchers send no news: they answer a failure by killing every rank.
        }

        @Override
        public void exit(int status) {
            if (aborting.compareAndSet(false, true)) {
                exitWith(status);
            }
            // Another thread is ending the job already.
            pause(EXIT_GRACE_MILLIS + KILL_GRACE_MILLIS);
            Runtime.getRuntime().halt(status);
        }

        @Override
        public void abort(RuntimeException cause) {
            if (aborting.compareAndSet(false, true)) {
                cause.printStackTrace();
                Thread ender = new Thread(() -> endJob(1), "gex-abort");
                ender.setDaemon(false);
                ender.start();
            }
        }

        @Override
        public void onShutdown(Runnable action) {
            shutdownAction = action;
        }

        @Override
        public Runnable delayExit(Runnable wait) {
            if (ending) {
                throw new IllegalStateException("the process is ending");
            }
            exitDelay = wait;
            closingClients.add(this);
            return () -> closingClients.remove(this);
        }

        @Override
        public void close() {
            // A client that failed to start has passed no fence, and the other ranks may be waiting for it.
            leftTogether = fenced || size() == 1;
            openClients.decrementAndGet();
            closed.complete(true);
        }

        /** The launcher's barriers have no names, so those of a client that began to close earlier must go first. */
        private void awaitTurn() {
            closingClients.stream().takeWhile(other -> other != this).forEach(other -> other.closed.join());
        }
    }
}
