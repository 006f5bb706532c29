package dev.gex.conformance;

import static dev.gex.conformance.AggregatorTest.inThreads;
import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.window.Mutexes;
import dev.gex.window.Window;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MutexesTest {
    @OnEveryTransport
    void aMutexExcludesRanksAndThreads(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Mutexes mutexes = Mutexes.create(world, world.rank());
            Window counter = Window.allocate(world, 8);
            Runnable increments = () -> {
                long[] value = new long[1];
                for (int i = 0; i < 15; i++) {
                    mutexes.lock(2, 1);
                    counter.get(0, 0, value);
                    client.poll();
                    value[0]++;
                    counter.put(0, 0, value);
                    mutexes.unlock(2, 1);
                }
            };
            FutureTask<Void> second = new FutureTask<>(increments, null);
            new Thread(second).start();
            increments.run();
            client.pollUntil(second::isDone);
            second.get();
            world.barrier();
            assertThat(counter.fetchAddLong(0, 0, 0)).isEqualTo(3 * 2 * 15);
            mutexes.free();
        });
    }

    @OnEveryTransport
    void aMutexIsGrantedInTheOrderOfAsking(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Mutexes mutexes = Mutexes.create(world, 1);
            Window turns = Window.allocate(world, 8);
            // The holder asks again the moment it lets go, and the home rank is not the first to ask.
            int place = new int[] {3, 2, 1}[world.rank()];
            if (world.rank() == 0) {
                mutexes.lock(1, 0);
            }
            world.barrier();
            while (mutexes.contenders(1, 0) < place) {
                client.poll();
            }
            if (world.rank() == 0) {
                mutexes.unlock(1, 0);
            }
            Thread.currentThread().interrupt();
            mutexes.lock(1, 0);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(turns.fetchAddLong(0, 0, 1) + 1).isEqualTo(place);
            mutexes.unlock(1, 0);
            mutexes.free();
        });
    }

    /** If each of so many threads looked for itself, it would do so about once a second. */
    @Test
    void aMappedMutexPassesPromptlyThroughACrowdThatSleeps() {
        int crowd = 400;
        long[] delays = new long[11];
        AtomicLong releasedAt = new AtomicLong();
        AtomicInteger turns = new AtomicInteger();
        Gex.run(2, client -> {
            Mutexes mutexes = Mutexes.create(client.world(), 1);
            Runnable holdAndRelease = () -> {
                LockSupport.parkNanos(Duration.ofMillis(30).toNanos());
                releasedAt.set(System.nanoTime());
                mutexes.unlock(0, 0);
            };
            if (client.world().rank() == 0) {
                mutexes.lock(0, 0);
                client.world().barrier();
                assertThat(client.pollUntil(() -> mutexes.contenders(0, 0) > crowd, Deadline.LIMIT))
                        .isTrue();
                holdAndRelease.run();
                return;
            }
            client.world().barrier();
            inThreads(crowd, thread -> {
                mutexes.lock(0, 0);
                int turn = turns.getAndIncrement();
                if (turn < delays.length) {
                    delays[turn] = System.nanoTime() - releasedAt.get();
                    holdAndRelease.run();
                } else {
                    mutexes.unlock(0, 0);
                }
            });
        });
        Arrays.sort(delays);
        assertThat(Duration.ofNanos(delays[delays.length / 2])).isLessThan(Duration.ofMillis(100));
    }

    @Tag("ci")
    @Test
    void onlyAMembersDeathEndsAWaitForAMappedMutex() {
        Outcome outcome = Commands.run(
                Commands.gexrun(3, Transport.named("smp").settings(), List.of("--keep-going", Deaths.class.getName())));

        assertThat(outcome.out()).as(outcome.err()).contains("got the first, and gave up on the second");
    }

    /** Rank 0 waits twice for rank 1. Rank 2, which is no member, dies in the first wait, and rank 1 in the second. */
    static final class Deaths {
        public static void main(String[] args) {
            Gex.runRank("DEATHS", client -> {
                int me = client.world().rank();
                Mutexes mutexes =
                        Mutexes.create(client.world().split(me / 2, me).orElseThrow(), 2);
                if (me == 1) {
                    mutexes.lock(0, 0);
                    mutexes.lock(0, 1);
                }
                client.world().agree(-1);
                if (me == 0) {
                    mutexes.lock(0, 0);
                    refuses(PeerFailedException.class, "rank 1", () -> mutexes.lock(0, 1));
                    System.out.println("got the first, and gave up on the second");
                    return;
                }
                if (me == 1) {
                    refuses(PeerFailedException.class, "rank 2", () -> client.pollUntil(() -> false));
                    Thread.sleep(100);
                    mutexes.unlock(0, 0);
                }
                Thread.sleep(300);
                Runtime.getRuntime().halt(9);
            });
        }
    }

    @OnEveryTransport
    void misuseThrowsAndLeavesTheMutexAsItWas(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            refuses(IllegalArgumentException.class, "rank 1: the count -1", () -> Mutexes.create(world, -world.rank()));
            Mutexes mutexes = Mutexes.create(world, 2);
            refuses(IllegalStateException.class, "does not hold mutex 1 of rank 1", () -> mutexes.unlock(1, 1));
            refuses(IndexOutOfBoundsException.class, "no mutex 2 among rank 0's 2", () -> mutexes.lock(0, 2));
            refuses(IllegalArgumentException.class, "no rank 2", () -> mutexes.lock(2, 0));
            if (world.rank() == 0) {
                mutexes.lock(1, 1);
                refuses(IllegalStateException.class, "holds mutex 1 of rank 1 already", () -> mutexes.lock(1, 1));
            }
            world.barrier();
            if (world.rank() == 1) {
                refuses(IllegalStateException.class, "does not hold", () -> mutexes.unlock(1, 1));
                mutexes.lock(1, 0);
                mutexes.unlock(1, 0);
            }
            assertThat(mutexes.contenders(1, 1)).isOne();
            refuses(IllegalStateException.class, "rank 0: it holds mutex 1 of rank 1", mutexes::free);
            if (world.rank() == 0) {
                mutexes.unlock(1, 1);
            }
            mutexes.free();
            refuses(IllegalStateException.class, "has been freed", mutexes::free);
        });
    }
}
