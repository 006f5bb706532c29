package dev.gex.conduit.ofi.platform;

import static dev.gex.conduit.ofi.platform.Exercise.check;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.conduit.ofi.libfabric.ProviderSelector;
import dev.gex.spi.Settings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The program that {@code .ci/steps} runs on verbs, psm3 and arm64. Each argument is one job, so that a slow start of a
 * JVM serves for many. Rank 0 says which have passed.
 */
public final class PlatformJob {
    private static final String NO_LIBRARY = "/nowhere/libfabric.so.1";

    /** PSM by itself aborts after 10 s. */
    private static final int PAUSE_SECONDS = 13;

    private static final int RANK = Integer.parseInt(
            System.getenv().getOrDefault("GEX_RUN_RANK", System.getenv().getOrDefault("PMI_RANK", "0")));

    private PlatformJob() {}

    public static void main(String[] args) throws Exception {
        long start = System.nanoTime();
        for (String job : args) {
            run(job);
            if (RANK == 0) {
                System.out.println("passed: %s on %s (at %d s)"
                        .formatted(job, System.getProperty("os.arch"), (System.nanoTime() - start) / 1_000_000_000));
            }
        }
    }

    private static void run(String job) throws Exception {
        switch (job) {
            case "smp" -> exercise(Gex.builder().conduit("smp"), "");
            case "udp", "ofi" -> exercise(network().conduit(job), job);
            case "auto-takes-ofi" -> exercise(network(), "ofi");
            case "one-rank-cannot-open" -> expectUdp(withoutALibraryOnRankOne());
            case "named-provider-fails" ->
                expectFailure(withoutALibraryOnRankOne().set("ofi.provider", "verbs"));
            case "ports-down" -> withPortsDown();
            case "queues-for-10000" -> withQueuesFor(10_000);
            case "little-locked-memory" -> withLittleLockedMemory();
            case "short-pause" -> pauseAStranger(true);
            case "long-pause" -> pauseAStranger(false);
            case "kill" -> kill();
            default -> throw new IllegalArgumentException("there is no job " + job);
        }
    }

    private static Gex.Builder network() {
        Gex.Builder builder = Gex.builder().set("use.shm", "no").set("rma.emulated", "yes");
        // Over TCP, psm3 does not connect two ranks on one interface.
        return Boolean.getBoolean("own.interface") ? builder.set("net.interface", "eth" + RANK) : builder;
    }

    private static Gex.Builder withoutALibraryOnRankOne() {
        return RANK == 1 ? network().set("ofi.library", NO_LIBRARY) : network();
    }

    private static void exercise(Gex.Builder builder, String conduit) {
        try (Client client = builder.init("PLATFORM")) {
            exercise(client, conduit);
        }
    }

    private static void exercise(Client client, String conduit) {
        Exercise exercise = new Exercise(client);
        exercise.all();
        check(exercise.hasUsed("udp") == conduit.equals("udp"), "udp is used only if it is expected");
        check(exercise.hasUsed("ofi") == conduit.equals("ofi"), "ofi is used only if it is expected");
        if (conduit.equals("ofi")) {
            check(client.counters().get("ofi.atomics") > 0, "the atomics are the provider's");
        }
    }

    private static void expectUdp(Gex.Builder builder) {
        try (Client client = builder.init("PLATFORM")) {
            expectUdp(client);
        }
    }

    private static void expectUdp(Client client) {
        Exercise exercise = new Exercise(client);
        exercise.ask((client.world().rank() + 1) % client.world().size());
        check(exercise.hasUsed("udp") && !exercise.hasUsed("ofi"), "the job runs on udp");
    }

    private static void expectFailure(Gex.Builder builder) {
        try {
            builder.init("PLATFORM").close();
        } catch (GexException e) {
            String message = Objects.requireNonNull(e.getMessage());
            check(message.contains("on rank 1") && message.contains(NO_LIBRARY), "this gives the cause: " + message);
            return;
        }
        check(false, "a provider that is named and cannot be opened fails the job");
    }

    private static void withPortsDown() throws Exception {
        onRankZero(
                "ip link set eth0 down; while grep -q ACTIVE /sys/class/infiniband/*/ports/1/state; do sleep 0.1; done");
        expectUdp(network());
        onRankZero("ip link set eth0 up; while grep -q DOWN /sys/class/infiniband/*/ports/1/state; do sleep 0.1; done");
    }

    private static void onRankZero(String script) throws Exception {
        try (Client client = Gex.builder().conduit("smp").init("PLATFORM")) {
            check(RANK != 0 || shell(script).waitFor() == 0, script);
            client.world().barrier();
        }
    }

    /** libfabric keeps the sizes of a process's first endpoint, so a small job then runs with those of a large one. */
    private static void withQueuesFor(int ranks) {
        check(
                new ProviderSelector(Settings.ofProcess(Map.of()), false)
                        .open(ranks, List.of(""))
                        .close(),
                "the endpoint closes");
        network().conduit("ofi").run(2, client -> exercise(client, "ofi"));
    }

    private static void withLittleLockedMemory() throws Exception {
        check(shell("prlimit --pid $PPID --memlock=8388608").waitFor() == 0, "the limit is lowered");
        network().run(2, PlatformJob::expectUdp);
    }

    /** Rank 1 is stopped before rank 0 has sent it anything, for less than the time-out or for more. */
    private static void pauseAStranger(boolean forgiven) throws Exception {
        Gex.Builder builder = network().conduit("ofi").set("peer.timeout", forgiven ? "60s" : "3s");
        try (Client client = builder.init("PLATFORM")) {
            AtomicBoolean answered = new AtomicBoolean();
            int answer = client.endpoint().register(m -> answered.set(true));
            int ask = client.endpoint().register(m -> m.replyShort(answer));
            if (RANK == 1) {
                shell(
                                forgiven
                                        ? "kill -STOP $PPID; sleep %d; kill -CONT $PPID".formatted(PAUSE_SECONDS)
                                        : "kill -STOP $PPID")
                        .waitFor();
            }
            if (RANK != 0) {
                return;
            }
            try {
                String untilStopped =
                        "while kill -0 $PPID && ! pgrep -r T -P $(ps -o ppid= $PPID) > /dev/null; do sleep 0.1; done";
                check(shell(untilStopped).waitFor(60, TimeUnit.SECONDS), "rank 1 has stopped");
                client.world().am().requestShort(1, ask);
                client.pollUntil(answered::get);
                check(forgiven, "a peer that stays stopped fails");
            } catch (PeerFailedException e) {
                check(!forgiven, "a peer may be stopped for less than the time-out: " + e);
                System.out.println("lost: " + e.getMessage());
                client.exit(0);
            }
        }
    }

    /** The last rank dies while the others are putting to it, and they carry on without it. */
    private static void kill() throws IOException {
        try (Client client = network().conduit("ofi").init("PLATFORM")) {
            Exercise exercise = new Exercise(client);
            Team world = client.world();
            int victim = world.size() - 1;
            exercise.ask(victim);
            world.barrier();
            if (RANK == victim) {
                shell("sleep 1; kill -KILL $PPID");
                client.pollUntil(() -> false);
            }
            try {
                Memory source = Memory.allocate(Exercise.SEGMENT / 8);
                while (true) {
                    world.rma().put(victim, exercise.addressOn(victim), source, 0, source.size());
                }
            } catch (PeerFailedException e) {
                check(e.rank() == victim, "the rank that was killed is blamed: " + e);
            }
            check(world.shrink().collectives().allReduce(1L, ReduceOp.ADD) == victim, "the others carry on");
        }
    }

    /** Starts a shell script, in which {@code $PPID} is this process. */
    private static Process shell(String script) throws IOException {
        return new ProcessBuilder("sh", "-c", script).inheritIO().start();
    }
}
