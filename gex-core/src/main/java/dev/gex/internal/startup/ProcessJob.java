package dev.gex.internal.startup;

import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Job;
import dev.gex.internal.join.JoinBootstrap;
import dev.gex.internal.join.JoinSetup;
import dev.gex.plugin.BootstrapPlugin;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.LimitAdvice;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Starts the other ranks of a job as JVMs on this host, which join over loopback. It is also their main class. */
public final class ProcessJob {
    private final List<Process> children = new ArrayList<>();

    private ProcessJob() {}

    /** Runs one of those ranks. The arguments are the program's class, and whether it uses the GASNet-1 API. */
    public static void main(String[] args) {
        Thread watcher = new Thread(ProcessJob::haltWithParent, "gex-parent");
        watcher.setDaemon(true);
        watcher.start();
        // Threads that the program has left, such as a pool that served its functions, must not outlive the job.
        try {
            runRank(args[0], Boolean.parseBoolean(args[1]));
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            System.exit(1);
        }
        System.exit(0);
    }

    private static void runRank(String className, boolean usesGasnet1) throws ReflectiveOperationException {
        Constructor<? extends Gex.Program> constructor =
                Class.forName(className).asSubclass(Gex.Program.class).getDeclaredConstructor();
        constructor.setAccessible(true);
        Gex.Program program = constructor.newInstance();
        ClientOptions options = new ClientOptions(Map.of(), null);
        Jobs.runRank(Jobs.join(ThreadJob.NAME, options, usesGasnet1, (BootstrapPlugin.Place) null), program);
    }

    static Job start(
            int ranks,
            ClientOptions options,
            boolean usesGasnet1,
            Class<? extends Gex.Program> program,
            List<String> jvmOptions) {
        if (ranks < 1 || ranks > JoinBootstrap.MAX_RANKS) {
            throw new IllegalArgumentException(
                    "Gex.startProcesses: %d ranks is outside 1 to %d".formatted(ranks, JoinBootstrap.MAX_RANKS));
        }
        if (Arrays.stream(program.getDeclaredConstructors()).noneMatch(each -> each.getParameterCount() == 0)) {
            throw new IllegalArgumentException(
                    "Gex.startProcesses: %s needs a constructor with no arguments, so it cannot be a lambda or an inner class"
                            .formatted(program.getName()));
        }
        String shortage = LimitAdvice.obstacleToJvms(ranks - 1);
        if (shortage != null) {
            throw new GexException("Gex.startProcesses: " + shortage);
        }
        Settings settings = Settings.ofProcess(options.settings());
        List<String> main = List.of(ProcessJob.class.getName(), program.getName(), String.valueOf(usesGasnet1));
        ProcessJob job = new ProcessJob();
        try (ChildCommand command = new ChildCommand(program, jvmOptions, main)) {
            return new StartedJob(
                    Jobs.join(ThreadJob.NAME, options, usesGasnet1, () -> job.spawn(ranks, command, settings, options)),
                    job::await,
                    job::reap);
        } catch (RuntimeException | Error e) {
            job.kill();
            throw e;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // An abort does not throw.
    private Bootstrap spawn(int ranks, ChildCommand command, Settings settings, ClientOptions options) {
        String secret = JoinSetup.newSecret();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        JoinSetup setup = new JoinSetup(0, ranks, secret, settings, options.threadFactory());
        int port = setup.listen(loopback);
        ProcessBuilder builder = command.builder()
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        Map<String, String> variables = builder.environment();
        variables.putAll(settings.asVariables());
        variables.remove("GEX_JOIN_SECRET_FILE");
        variables.putAll(Map.of(
                "GEX_JOIN_ADDRESS",
                (loopback instanceof Inet6Address ? "[::1]:" : "127.0.0.1:") + port,
                "GEX_JOIN_SIZE",
                String.valueOf(ranks),
                "GEX_JOIN_SECRET",
                secret));
        AtomicBoolean joined = new AtomicBoolean();
        try {
            for (int rank = 1; rank < ranks; rank++) {
                String ended = "the process of rank " + rank + " has ended before it joined, with the status ";
                variables.put("GEX_JOIN_RANK", String.valueOf(rank));
                Process child = builder.start();
                children.add(child);
                child.onExit().thenRun(() -> {
                    if (!joined.get()) {
                        setup.abort(new GexException(ended + child.exitValue()));
                    }
                });
            }
        } catch (IOException e) {
            setup.close();
            throw new GexException("Gex.startProcesses: cannot start a JVM: " + e.getMessage(), e);
        }
        Bootstrap bootstrap = setup.join(List.of(loopback.getHostAddress()), port);
        joined.set(true);
        return bootstrap;
    }

    private boolean await(long nanos) throws InterruptedException {
        long start = System.nanoTime();
        for (Process child : children) {
            if (!child.waitFor(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS)) {
                return false;
            }
        }
        return true;
    }

    private void kill() {
        children.forEach(Process::destroyForcibly);
        children.forEach(child -> child.onExit().join());
    }

    private void reap() {
        kill();
        for (int i = 0; i < children.size(); i++) {
            if (children.get(i).exitValue() != 0) {
                throw new GexException("the process of rank %d has ended with the status %d"
                        .formatted(i + 1, children.get(i).exitValue()));
            }
        }
    }

    /** The parent holds the other end of the standard input, and never writes to it. */
    private static void haltWithParent() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException closedByTheProgram) {
            return;
        }
        Runtime.getRuntime().halt(1);
    }
}
