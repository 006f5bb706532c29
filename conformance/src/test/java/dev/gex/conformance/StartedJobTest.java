package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.Team;
import java.io.IOException;
import java.util.concurrent.FutureTask;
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

    @Test
    void aProcessThatCannotStartIsReportedAtOnce() {
        assertThatThrownBy(
                        () -> Gex.builder().startProcesses(2, Server.class, "-Xmx1k", "-XX:+DisplayVMOutputToStderr"))
                .hasMessageContaining("rank 1 has ended before it joined, with the status 1");
    }
}
