package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.ClientMXBean;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.JobStatus;
import dev.gex.JobStatus.State;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCalls;
import dev.gex.window.Window;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a service can learn of its job without polling. */
class StatusTest {
    @OnEveryTransport
    void countersHaveTheirNamesFromTheStart(Transport transport) {
        transport.run(2, client -> {
            Set<String> names = client.counters().keySet();
            Team world = client.world();
            int other = 1 - world.rank();
            int nothing = client.endpoint().register(message -> {});
            Window window = Window.allocate(world, 1 << 20);
            var echo = RemoteCalls.create(world)
                    .register("echo", Codec.of(int.class), Codec.of(int.class), (caller, value) -> value);
            Aggregator.create(world, 1, batch -> {}).push(other, 1);
            world.am().requestMedium(other, nothing, Memory.allocate(8), 0, 8);
            window.put(other, 0, new byte[1 << 20]);
            echo.call(other, 1).join();
            world.quiesce();

            assertThat(client.counters().keySet()).isEqualTo(names).contains("queued.sends", "to.1.bytes");
        });
    }

    @Test
    void theMxBeanShowsQueueDepthsWhileAHandlerIsStuckAndGoesAtClose() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName name = new ObjectName("dev.gex:type=Client,name=STATUS_TEST,rank=0");
        CompletableFuture<JobStatus> end;
        try (Client client = Gex.init("STATUS_TEST");
                Client twin = Gex.init("STATUS_TEST")) {
            ClientMXBean bean = JMX.newMXBeanProxy(server, name, ClientMXBean.class);
            end = client.onEnd();
            CompletableFuture<Map<String, Long>> seen = new CompletableFuture<>();
            client.world().am().requestShort(0, client.endpoint().register(message -> {
                client.defer(() -> {});
                seen.complete(CompletableFuture.supplyAsync(bean::getCounters, task -> new Thread(task).start())
                        .orTimeout(20, TimeUnit.SECONDS)
                        .join());
            }));
            client.pollUntil(seen::isDone);

            assertThat(seen.join()).containsEntry("queued.tasks", 1L).containsEntry("shm.short.messages", 1L);
            assertThat(bean.getState()).isEqualTo("RUNNING");
            assertThat(server.isRegistered(new ObjectName(name + ",instance=2")))
                    .isTrue();
            assertThat(twin.status())
                    .isEqualTo(new JobStatus(State.RUNNING, List.of(0), "threads", false, Optional.empty()));
            assertThat(end).isNotDone();
        }
        assertThat(end.get().state()).isEqualTo(State.CLOSED);
        assertThat(server.isRegistered(name)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"why?", "a*b", "shop:orders", "a,b", "shard=1", "the \"best\""})
    void aNameThatJmxWouldMisreadIsQuoted(String name) throws Exception {
        ObjectName quoted = new ObjectName("dev.gex:type=Client,name=" + ObjectName.quote(name) + ",rank=0");
        try (Client client = Gex.builder().set("jmx", "yes").init(name)) {
            assertThat(client.name()).isEqualTo(name);
            assertThat(ManagementFactory.getPlatformMBeanServer().isRegistered(quoted))
                    .isTrue();
        }
    }

    @Test
    void sendsToARankThatDoesNotPollShowAsQueued() {
        CountDownLatch seen = new CountDownLatch(1);
        Gex.builder().set("rma.mapped", "no").run(2, client -> {
            client.world().attach(16 << 20);
            client.world().quiesce();
            if (client.world().rank() == 0) {
                Memory source = Memory.allocate(16 << 20);
                var put = client.world()
                        .rma()
                        .putNb(1, client.world().segmentOf(1).address(), source, 0, source.size());
                Map<String, Long> counters = client.counters();
                seen.countDown();
                put.await();
                assertThat(counters).containsEntry("queued.sends", 1L).containsEntry("queued.operations", 1L);
                assertThat(client.counters()).containsEntry("queued.sends", 0L).containsEntry("queued.operations", 0L);
            } else {
                seen.await();
            }
        });
    }

    @Tag("ci")
    @Test
    @Execution(CONCURRENT)
    void aJobWithNoLauncherLogsItsLossesAndItsEndThoughNobodyPolls() {
        Outcome outcome = Commands.run(Commands.java(List.of(Service.class.getName())));

        assertThat(outcome.out().lines())
                .as(outcome.err())
                .containsExactly(
                        "RUNNING [0, 1, 2] on udp, encrypted",
                        "regrouped, and not ended",
                        "RUNNING [0, 1]",
                        "ABORTED, true");
        assertThat(outcome.err())
                .containsPattern("(?s)WARN .*rank 0: rank 2 .*WARN .*rank 0: the job has ended: [^\n]*the cause");
    }

    @Tag("ci")
    @Test
    @Execution(CONCURRENT)
    void aRuntimeNeedsNeitherJmxNorTheFlightRecorder() {
        Outcome outcome = Commands.run(Commands.gexrun(
                2,
                Map.of(),
                List.of("-J--limit-modules=java.base,java.logging,jdk.unsupported", Bare.class.getName())));

        assertThat(outcome.out().lines()).as(outcome.err()).containsExactly("smp", "smp");
    }

    public static final class Bare {
        public static void main(String[] args) {
            Gex.runRank("BARE", client -> {
                client.pollUntil(() -> false, Duration.ofMillis(100));
                client.world().barrierNb().await();
                System.out.println(client.status().conduit());
            });
        }
    }

    /** After a regrouping, rank 0 has rank 2 die and then has a handler of rank 1 throw. */
    public static final class Service implements Gex.Program {
        private int die;
        private int fail;

        public static void main(String[] args) throws Exception {
            Job job = Gex.builder()
                    .set("use.shm", "no")
                    .conduit("udp")
                    .set("encrypt", "yes")
                    .startProcesses(3, Service.class);
            Client first = job.client();
            CompletableFuture<JobStatus> end = first.onEnd();
            JobStatus status = first.status();
            System.out.println(status.state() + " " + status.members() + " on " + status.conduit()
                    + (status.encrypted() ? ", encrypted" : ""));
            Service service = new Service();
            Team world = service.setUp(first).world();
            System.out.println("regrouped, and " + (end.isDone() ? "ended" : "not ended"));

            world.am().requestShort(2, service.die);
            while (first.status().members().size() == 3) {
                Thread.sleep(10);
            }
            System.out.println(first.status().state() + " " + first.status().members());
            world.am().requestShort(1, service.fail);
            System.out.println(end.get().state() + ", "
                    + end.get().cause().orElseThrow().getMessage().contains("the cause"));
            // The future completes after the log has been written, so nothing is lost by this.
            Runtime.getRuntime().halt(0);
        }

        @Override
        public void run(Client first) {
            setUp(first).runProgress();
        }

        private Client setUp(Client first) {
            Client client = first.regroup();
            die = client.endpoint().register(message -> Runtime.getRuntime().halt(9));
            fail = client.endpoint().register(message -> {
                throw new IllegalStateException("the cause");
            });
            client.world().barrier();
            client.world().agree(0);
            return client;
        }
    }
}
