package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

@EnabledForJreRange(min = JRE.JAVA_21, disabledReason = "virtual threads need Java 21")
class VirtualThreadTest {
    @OnEveryTransport
    void manyMoreVirtualThreadsThanCoresSendPutAndWait(Transport transport) {
        transport.run(2, client -> {
            int threads = 200;
            Team world = client.world();
            int other = 1 - world.rank();
            AtomicIntegerArray answers = new AtomicIntegerArray(threads);
            int pong = client.endpoint().register(m -> answers.incrementAndGet(m.arg(0)));
            int ping = client.endpoint().register(m -> m.replyShort(pong, m.arg(0)));
            world.attach(8L * threads);
            ExecutorService pool = (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);

            List<Future<Long>> values = new ArrayList<>();
            for (int i = 0; i < threads; i++) {
                int thread = i;
                long address = world.segmentOf(other).address() + 8L * thread;
                values.add(pool.submit(() -> {
                    world.am().requestShort(other, ping, thread);
                    world.rma().putValueNbi(other, address, 1000 + thread, 8);
                    client.awaitNbi();
                    client.pollUntil(() -> answers.get(thread) == 1);
                    return world.rma().getValue(other, address, 8);
                }));
            }

            for (int thread = 0; thread < threads; thread++) {
                assertThat(values.get(thread).get()).isEqualTo(1000L + thread);
            }
            pool.shutdown();
        });
    }

    /**
     * The threads never wait in Gex, so only a poll that is refused can let the holder of a lock have a carrier back.
     */
    @OnEveryTransport
    void virtualThreadsThatOnlyPollOutlastAHandlerThatSleeps(Transport transport) {
        transport.run(2, client -> {
            int threads = 4 * Runtime.getRuntime().availableProcessors();
            Team world = client.world();
            int other = 1 - world.rank();
            AtomicIntegerArray answers = new AtomicIntegerArray(threads);
            int pong = client.endpoint().register(m -> {
                LockSupport.parkNanos(100_000);
                answers.incrementAndGet(m.arg(0));
            });
            int ping = client.endpoint().register(m -> m.replyShort(pong, m.arg(0)));
            world.attach(8);
            Threads.inParallel(Threads.kinds().get(1), world.rank() == 0 ? threads : 0, thread -> {
                Memory word = Memory.allocate(8);
                for (int round = 1; round <= 20; round++) {
                    world.am().requestShort(other, ping, thread);
                    Event get = world.rma().getNb(other, world.segmentOf(other).address(), word, 0, 8);
                    while (!get.test() || answers.get(thread) < round) {
                        client.poll();
                    }
                }
            });
            world.barrier();
        });
    }
}
