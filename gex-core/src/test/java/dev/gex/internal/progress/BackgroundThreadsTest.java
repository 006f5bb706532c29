package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Gex;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.ScriptedNetwork.Step;
import dev.gex.scripted.TestThreads;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class BackgroundThreadsTest {
    private final ScriptedNetwork network = new ScriptedNetwork(2, 1);
    private final List<Thread> made = new CopyOnWriteArrayList<>();
    private final Gex.Builder builder = Gex.builder().set("use.shm", "no").threadFactory(task -> {
        Thread thread = new Thread(task, "embedder's");
        made.add(thread);
        return thread;
    });

    @Test
    void aThreadThatDiesFailsTheJobWithItsTrace() {
        Error death = new InternalError("the script's");
        assertThatThrownBy(() -> OneSidedJob.run(network, builder, (client, address) -> {
                    network.before(1, Step.RECEIVE, () -> {
                        if (made.contains(Thread.currentThread())) {
                            throw death;
                        }
                    });
                    client.world().rma().getValue(1, address, 8);
                    client.pollUntil(() -> false);
                }))
                .hasMessageContaining("rank 1: Gex's service thread died of java.lang.InternalError: the script's")
                .cause()
                .isSameAs(death);
    }

    @Test
    void theFactoryMakesEveryBackgroundThreadAndAllOfThemEnd() {
        Set<Thread> callers = ConcurrentHashMap.newKeySet();
        network.before(1, Step.RECEIVE, () -> callers.add(Thread.currentThread()));
        OneSidedJob.run(network, builder.set("progress.thread", "yes"), (client, address) -> {
            assertThat(client.world().rma().getValue(1, address + 3, 1)).isEqualTo(3);
            assertThat(made)
                    .as("a service thread and a progress thread for each rank")
                    .hasSize(4);
        });
        assertThat(callers)
                .anyMatch(made::contains)
                .allMatch(thread -> made.contains(thread) || thread.getName().equals("gex-rank-1"));
        TestThreads.await(() -> made.stream().noneMatch(Thread::isAlive));
    }

    @Test
    void aFactoryThatRefusesFailsTheStart() {
        assertThatThrownBy(() -> network.run(builder.threadFactory(task -> null), client -> {}))
                .hasMessageContaining("threadFactory: it has refused to make the service thread");
    }

    @Test
    void anInterruptNeitherEndsTheServiceThreadNorMakesItSpin() {
        OneSidedJob.run(network, builder, (client, address) -> {
            made.forEach(Thread::interrupt);
            TestThreads.await(() -> made.stream().noneMatch(Thread::isInterrupted));
            assertThat(client.world().rma().getValue(1, address + 3, 1)).isEqualTo(3);
        });
    }

    @Test
    void theServiceThreadOfAnIdleRankComesToRest() {
        AtomicLong calledAt = new AtomicLong(System.nanoTime());
        network.before(1, Step.RECEIVE, () -> calledAt.set(System.nanoTime()));
        OneSidedJob.run(network, builder, (client, address) -> {
            TestThreads.await(() -> System.nanoTime() - calledAt.get() > TimeUnit.MILLISECONDS.toNanos(100));
            assertThat(client.world().rma().getValue(1, address + 3, 1)).isEqualTo(3);
        });
    }
}
