package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.PeerFailedException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A rank of a job that joins by address is closed by a shutdown hook, while its other threads are busy with Gex. */
class ShutdownHookTest extends JoinedJobs {
    @Tag("ci")
    @Test
    void aShutdownHookWaitsForADepartureThatAnotherThreadHasBegun(@TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process leaver = replica(folder, HastyLeaver.class);
        try (Client client = starting.get()) {
            client.world().barrier();
            assertThatThrownBy(() -> client.pollUntil(() -> false)).hasMessageContaining("rank 0 has left the job");
        }
        assertThat(leaver.waitFor()).isZero();
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aProcessThatGetsSigtermWhileItClosesLeaves(int closer, @TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1 - closer, 2));
        Process replica = replica(folder, EarlyCloser.class, closer, 2);
        Client client = starting.get();
        AtomicInteger heard = new AtomicInteger();
        client.endpoint().register(message -> heard.incrementAndGet());
        client.world().barrier();
        assertThatThrownBy(client.world()::barrier).hasMessageContaining("has begun to close");

        replica.destroy();

        assertThatThrownBy(() -> client.pollUntil(() -> false))
                .hasMessageContaining("rank " + closer + " has left the job");
        assertThat(replica.waitFor()).isEqualTo(143);
        client.pollUntil(() -> heard.get() == 1);
        try (Client alone = client.regroup()) {
            assertThat(count(alone)).isOne();
        }
    }

    /** The closer either leaves or closes with this rank, depending on who is first. */
    @Tag("ci")
    @Test
    void aSigtermInCloseThatRacesWithTheOthersCloseIsNoDeath(@TempDir Path folder) throws Exception {
        Random random = new Random(1);
        for (int round = 0; round < 6; round++) {
            int closer = round % 2;
            Future<Client> starting = arrive(rank(1 - closer, 2));
            Process replica = replica(folder, EarlyCloser.class, closer, 2);
            Client client = starting.get();
            AtomicInteger heard = new AtomicInteger();
            client.endpoint().register(message -> heard.incrementAndGet());
            List<String> losses = new CopyOnWriteArrayList<>();
            client.onPeerFailure(loss -> losses.add(loss.getMessage()));
            client.world().barrier();
            assertThatThrownBy(client.world()::barrier).hasMessageContaining("has begun to close");

            replica.destroy();
            Thread.sleep(random.nextInt(20));
            client.close();

            assertThat(replica.waitFor()).isIn(0, 143);
            assertThat(heard).hasValue(1);
            assertThat(losses).allMatch(loss -> loss.contains("has left the job"));
        }
    }

    @Tag("ci")
    @Test
    void anExitListenerCanEndAJvmThatClosesInAShutdownHook(@TempDir Path folder) throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process follower = replica(folder, ExitFollower.class);
        try (Client client = starting.get()) {
            client.world().barrier();
            assertThatThrownBy(() -> client.exit(7)).hasMessageContaining("exit(7)");
            assertThat(follower.waitFor(20, TimeUnit.SECONDS)).isTrue();
            assertThat(follower.exitValue()).isEqualTo(7);
            assertThatThrownBy(client::poll).hasMessageContaining("exit(7)");
        }
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(classes = {ExitingHandler.class, ExitingTask.class})
    void systemExitInsideAPollEndsAJvmThatClosesInAShutdownHook(Class<?> program, @TempDir Path folder)
            throws Exception {
        Future<Client> starting = arrive(rank(1, 2));
        Process replica = replica(folder, program);
        try (Client client = starting.get()) {
            int stop = client.endpoint().register(message -> {});
            client.world().barrier();
            client.world().am().requestShort(0, stop);

            assertThatThrownBy(() -> client.pollUntil(() -> false)).isInstanceOf(PeerFailedException.class);
            assertThat(replica.waitFor()).isEqualTo(7);
        }
    }

    /** Its JVM begins to shut down while {@code leave} gives a collective its while. */
    public static final class HastyLeaver {
        public static void main(String[] args) throws Exception {
            Client client = Gex.init("JOINED");
            Runtime.getRuntime().addShutdownHook(new Thread(client::close));
            client.world().barrier();
            client.world().barrierNb();
            new Thread(client::leave).start();
            while (client.status().isRunning()) {
                Thread.sleep(1);
            }
            System.exit(0);
        }
    }

    /** Its program ends at once, and so it waits in {@code close} for the other rank. */
    public static final class EarlyCloser {
        public static void main(String[] args) {
            Gex.runRank("JOINED", client -> {
                int lastWords = client.endpoint().register(message -> {});
                Runtime.getRuntime().addShutdownHook(new Thread(client::close));
                client.world().barrier();
                client.world().am().requestShort(1 - client.world().rank(), lastWords);
            });
        }
    }

    public static final class ExitFollower {
        public static void main(String[] args) throws Exception {
            Client client = Gex.init("JOINED");
            Runtime.getRuntime().addShutdownHook(new Thread(client::close));
            client.onExit(System::exit);
            client.world().barrier();
            Thread.sleep(120_000);
        }
    }

    public static final class ExitingHandler {
        public static void main(String[] args) {
            serveUntilTold(client -> System.exit(7));
        }
    }

    public static final class ExitingTask {
        public static void main(String[] args) {
            serveUntilTold(client -> client.defer(() -> System.exit(7)));
        }
    }

    private static void serveUntilTold(Consumer<Client> stop) {
        Client client = Gex.init("JOINED");
        Runtime.getRuntime().addShutdownHook(new Thread(client::close));
        client.endpoint().register(message -> stop.accept(client));
        client.world().barrier();
        client.pollUntil(() -> false);
    }
}
