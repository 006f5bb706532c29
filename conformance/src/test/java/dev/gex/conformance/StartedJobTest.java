package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.Team;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs that a program starts, and in which it is rank 0. */
class StartedJobTest {
    private static final String QUICK = "-XX:TieredStopAtLevel=1";

    private static Job start(Gex.Builder builder, boolean processes, Gex.Program program) {
        return processes ? builder.startProcesses(3, program.getClass(), QUICK) : builder.startThreads(3, program);
    }

    static final class Server implements Gex.Program {
        @Override
        public void run(Client client) {
            client.world().attach(8).memory().putLong(0, client.world().rank());
            client.world().barrier();
        }
    }

    static final class Thrower implements Gex.Program {
        @Override
        public void run(Client client) throws IOException {
            throw new IOException("no input");
        }
    }

    static final class Waiter implements Gex.Program {
        @Override
        public void run(Client client) {
            client.pollUntil(() -> false);
        }
    }

    /** Rank 1 leaves, and then works for longer than ranks get to end after a failure. */
    static final class Leaver implements Gex.Program {
        @Override
        public void run(Client client) throws InterruptedException {
            if (client.world().rank() == 1) {
                client.leave();
                Thread.sleep(7000);
            }
        }
    }

    static final class Sleeper implements Gex.Program {
        @Override
        public void run(Client client) throws InterruptedException {
            client.regroup().world().barrier();
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static final class Unmade implements Gex.Program {
        Unmade() {
            Executors.newFixedThreadPool(1).execute(() -> {});
            throw new IllegalStateException("no configuration");
        }

        @Override
        public void run(Client client) {}
    }

    /** Overrides a setting and the collector, which the test gives in a variable that every JVM reads. */
    static final class Overrider {
        public static void main(String[] args) {
            try (Job job = Gex.builder().set("rma.mapped", "no").startProcesses(2, Server.class, args)) {
                new Server().run(job.client());
                System.out.println(
                        "mapped: " + job.client().world().segmentOf(1).mapped().isPresent());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theOtherRanksGetTheSettingsAndServeUntilTheJobIsClosed(boolean processes) {
        Job job = start(Gex.builder().set("use.shm", "no").set("encrypt", "yes"), processes, new Server());
        try (job) {
            Team world = job.client().world();
            new Server().run(job.client());
            assertThat(world.segmentOf(2).mapped()).isEmpty();
            assertThat(world.rma().getValue(2, world.segmentOf(2).address(), 8)).isEqualTo(2);
        }
        job.close();
        assertThatThrownBy(job.client()::poll).hasMessageContaining("closed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherRanksExceptionReachesTheCaller(boolean processes) {
        assertThatThrownBy(() -> {
                    try (Job job = start(Gex.builder(), processes, new Thrower())) {
                        job.client().pollUntil(() -> false);
                    }
                })
                .hasMessageContaining("IOException: no input");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Execution(CONCURRENT)
    void closeWaitsForRanksThatOnlyWaitUntilItIsInterrupted(boolean processes) throws InterruptedException {
        FutureTask<?> closing = new FutureTask<>(start(Gex.builder(), processes, new Waiter())::close, null);
        Thread closer = new Thread(closing);
        closer.start();

        closer.join(11_000);
        assertThat(closing).isNotDone();
        closer.interrupt();
        assertThatThrownBy(closing::get).hasMessageContaining("aborted with java.lang.InterruptedException");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Execution(CONCURRENT)
    void closeWaitsForARankThatHasLeftAndStillWorks(boolean processes) {
        Job job = start(Gex.builder(), processes, new Leaver());

        job.close();

        assertThat(job.client().failedRanks()).containsExactly(1);
        assertThat(job.client().status().cause()).isEmpty();
    }

    @Tag("slow")
    @Test
    @Execution(CONCURRENT)
    void closeEndsTheRanksOfAJobThatHasFailedAfterARegrouping() {
        Job job = Gex.builder().startProcesses(2, Sleeper.class, QUICK);
        Client next = job.client().regroup();
        next.world().barrier();
        assertThatThrownBy(() -> next.abort(new IOException("no input"))).hasMessageContaining("no input");
        FutureTask<?> closing = new FutureTask<>(job::close, null);
        new Thread(closing).start();

        try {
            assertThatThrownBy(() -> closing.get(30, TimeUnit.SECONDS)).hasMessageContaining("a rank has failed");
        } finally {
            closing.cancel(true);
        }
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"-Dgex.rma.mapped=yes", "-XX:+UseSerialGC", "-Xms128m"})
    @Execution(CONCURRENT)
    void whatTheCallerGivesOverridesTheOptionsInItsVariables(String option) {
        ProcessBuilder command = Commands.java(List.of(Overrider.class.getName(), "-XX:+UseParallelGC", "-Xmx96m"));
        command.environment().put("JAVA_TOOL_OPTIONS", option);

        Outcome outcome = Commands.run(command);

        assertThat(outcome.out()).as(outcome.err()).contains("mapped: false");
    }

    @Tag("ci")
    @Test
    @Execution(CONCURRENT)
    void aProcessThatThrowsBeforeItJoinsEndsWhateverThreadsItHas() {
        assertThatThrownBy(() -> Gex.builder().set("join.timeout", "30s").startProcesses(2, Unmade.class, QUICK))
                .hasMessageContaining("rank 1 has ended before it joined, with the status 1");
    }

    @Test
    void aProcessThatCannotStartIsReportedAtOnce() {
        assertThatThrownBy(
                        () -> Gex.builder().startProcesses(2, Server.class, "-Xmx1k", "-XX:+DisplayVMOutputToStderr"))
                .hasMessageContaining("rank 1 has ended before it joined, with the status 1");
    }
}
