package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.Vis;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** An interrupt or an error ends one thread's call, and leaves the job and the data whole. */
class InterruptTest {
    private static final byte PUT = 1;
    private static final byte LATER = 2;
    private static final int PIECE = 512;

    private enum Form {
        BLOCKING,
        EXPLICIT,
        IMPLICIT,
        STRIDED_BLOCKING,
        STRIDED_EXPLICIT,
        STRIDED_IMPLICIT
    }

    @OnEveryTransport
    void interruptsAndErrorsEndOnlyTheirOwnCall(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        boolean network = transport.settings().containsKey("use.shm");
        transport.run(2, client -> {
            interruptATaskThatWaitsForRoom(client, cues);
            throwAnErrorInAWait(client);
            int thrown = interruptPuts(client, cues, 1 << 20);
            if (network && client.world().rank() == 0) {
                assertThat(thrown).as("puts that were interrupted").isPositive();
            }
        });
    }

    /** A non-blocking put waits, and so can be interrupted, only once its source is too large to copy. */
    @Tag("slow")
    @OnEveryTransport
    void anInterruptedPutThatIsTooLargeToCopySendsNoLaterBytes(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        transport.run(2, client -> interruptPuts(client, cues, 80 << 20));
    }

    private static void interruptATaskThatWaitsForRoom(Client client, Cues cues) throws Exception {
        Team world = client.world();
        Tally tally = new Tally(client);
        world.quiesce();
        if (world.rank() == 0) {
            cues.poll(client, "away");
            CompletableFuture<Thread> runner = new CompletableFuture<>();
            AtomicInteger sent = new AtomicInteger();
            client.defer(() -> {
                sent.set(tally.fillQueueTo(1) + 1);
                runner.complete(Thread.currentThread());
                tally.send(1, 0, world.am().maxMedium());
            });
            Future<Boolean> waiter = Threads.inBackground(unused -> {
                assertThatThrownBy(() -> client.pollUntil(() -> false))
                        .isInstanceOf(GexException.class)
                        .hasMessageContainingAll("pollUntil", "interrupted");
                assertThat(Thread.interrupted()).isTrue();
            });
            runner.get().interrupt();
            Thread.sleep(10);
            cues.give("interrupted", sent.get());
            waiter.get();
        } else {
            cues.give("away");
            long sent = cues.await("interrupted");
            client.pollUntil(() -> tally.count() == sent);
        }
        world.quiesce();
    }

    /** The error comes in each stage of a wait, and then another thread needs every lock. */
    private static void throwAnErrorInAWait(Client client) throws Exception {
        Echoes echoes = new Echoes(client, 1);
        client.world().quiesce();
        for (long nanos : new long[] {0, 20_000, 10_000_000}) {
            long start = System.nanoTime();
            assertThatThrownBy(() -> client.pollUntil(() -> {
                        if (System.nanoTime() - start >= nanos) {
                            throw new StackOverflowError("on purpose");
                        }
                        return false;
                    }))
                    .isInstanceOf(StackOverflowError.class);
        }
        Threads.inParallel(1, thread -> {
            echoes.roundTrip(1 - client.world().rank(), 0, 1, 100);
            client.world().quiesce();
        });
    }

    /** Reuses each put's source as soon as the call has ended, and returns how many calls threw. */
    private static int interruptPuts(Client client, Cues cues, int nbytes) throws IOException {
        Team world = client.world();
        Memory mine = world.attach(world.rank() == 1 ? 2L * nbytes : 8).memory();
        int thrown = 0;
        for (Form form : Form.values()) {
            if (world.rank() == 0) {
                Memory source = Memory.allocate(nbytes);
                source.fill(0, nbytes, PUT);
                cues.poll(client, "away for " + form);
                Thread.currentThread().interrupt();
                Throwable problem = catchThrowable(() -> put(world, form, source));
                assertThat(Thread.interrupted()).as("the interrupt is kept").isTrue();
                source.fill(0, nbytes, LATER);
                if (problem != null) {
                    assertThat(problem).isInstanceOf(GexException.class).hasMessageContaining("interrupted");
                    thrown++;
                }
                cues.give("ended " + form, problem == null ? nbytes : 0);
                world.quiesce();
            } else {
                mine.fill(0, mine.size(), (byte) 0);
                cues.give("away for " + form);
                long promised = cues.await("ended " + form);
                world.quiesce();
                long[] counts = countBytes(mine);
                assertThat(counts[LATER]).as("later bytes from %s", form).isZero();
                assertThat(counts[PUT]).as("bytes from %s", form).isBetween(promised, (long) nbytes);
            }
        }
        return thrown;
    }

    private static void put(Team world, Form form, Memory source) {
        long address = world.segmentOf(1).address();
        long nbytes = source.size();
        Vis.Plan plan = world.vis()
                .strided(1, address, new long[] {2 * PIECE}, source, 0, new long[] {PIECE}, PIECE, nbytes / PIECE);
        switch (form) {
            case BLOCKING -> world.rma().put(1, address, source, 0, nbytes);
            case EXPLICIT -> world.rma().putNb(1, address, source, 0, nbytes);
            case IMPLICIT -> world.rma().putNbi(1, address, source, 0, nbytes);
            case STRIDED_BLOCKING -> plan.put();
            case STRIDED_EXPLICIT -> plan.putNb(LocalCompletion.NOW);
            case STRIDED_IMPLICIT -> plan.putNbi(LocalCompletion.NOW);
        }
    }

    private static long[] countBytes(Memory memory) {
        long[] counts = new long[LATER + 1];
        byte[] chunk = new byte[1 << 16];
        for (long offset = 0; offset < memory.size(); offset += chunk.length) {
            memory.copyTo(offset, Memory.of(chunk), 0, chunk.length);
            for (byte value : chunk) {
                counts[value]++;
            }
        }
        return counts;
    }
}
