package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Team;
import dev.gex.window.Mutexes;
import dev.gex.window.Window;
import java.util.concurrent.FutureTask;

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
