package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.Vis;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.Serializable;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Operations whose target has stopped polling, so that they really are in flight. */
@Tag("rma")
class PendingOperationTest {
    private static final int SEGMENT = 8 << 20;

    private interface Origin extends Serializable {
        void run(Client client, long there, Absence absence, boolean pending) throws Exception;
    }

    /** Runs {@code origin} on rank 0 while rank 1 is away. It must end the absence. */
    private static void whileAway(Transport transport, Origin origin) {
        Absence absence = new Absence();
        boolean pending = Absence.stopsRma(transport);
        transport.with("rma.mapped", "no").run(2, client -> {
            client.world().attach(SEGMENT);
            if (client.world().rank() == 1) {
                absence.serve(client);
            } else {
                absence.begin(client);
                origin.run(client, client.world().segmentOf(1).address(), absence, pending);
            }
        });
    }

    /** The payload's bytes are a part of the inbox, which later messages use. */
    @ParameterizedTest
    @ValueSource(strings = {"small get", "get", "put", "strided get", "strided put", "vector get", "vector put"})
    void aTransferFailsIfItsMemoryIsAPayloadWhoseHandlerHasReturned(String form) {
        whileAway(Transport.named("threads-unmapped"), (client, there, absence, pending) -> {
            Team world = client.world();
            // This leaves no room, so that what follows is queued.
            world.rma().putNbi(1, there, Memory.allocate(SEGMENT), 0, SEGMENT, LocalCompletion.DEFER);
            AtomicReference<Event> transfer = new AtomicReference<>();
            int handler = client.endpoint().register(m -> {
                Memory payload = m.payload();
                transfer.set(CompletableFuture.supplyAsync(() -> start(form, world, there, payload))
                        .join());
            });
            world.am().requestMedium(0, handler, Memory.allocate(4096), 0, 4096);
            client.pollUntil(() -> transfer.get() != null);
            absence.end();
            assertThatThrownBy(transfer.get()::await)
                    .isInstanceOf(GexException.class)
                    .hasMessageContaining("ends with its handler");
            client.awaitNbi();
        });
    }

    private static Event start(String form, Team world, long there, Memory local) {
        Memory[] two = {Memory.allocate(64), local};
        Vis.Plan plan = form.startsWith("strided")
                ? world.vis().strided(1, there, new long[] {16}, local, 0, new long[] {8}, 8, 100)
                : world.vis().indexed(1, new long[] {there, there + 128}, 64, two, new long[2], 64);
        return switch (form) {
            case "small get" -> world.rma().getNb(1, there, local, 0, 8);
            case "get" -> world.rma().getNb(1, there, local, 0, 4096);
            case "put" -> world.rma().putNb(1, there, local, 0, 4096, LocalCompletion.DEFER);
            default -> form.endsWith("get") ? plan.getNb() : plan.putNb(LocalCompletion.DEFER);
        };
    }

    @OnEveryTransport
    void anEventTimesOutIsInterruptedAndThenCompletesForEveryObserver(Transport transport) {
        whileAway(transport, (client, there, absence, pending) -> {
            Event put = client.world().rma().putValueNb(1, there, 77, 8);
            AtomicInteger calls = new AtomicInteger();
            put.onCompletion(failure -> calls.addAndGet(failure == null ? 1 : 100));
            CompletableFuture<Void> future = put.toFuture();
            if (pending) {
                put.onCompletion(failure -> assertBadState(client::poll, "callback"));
                assertThat(put.test()).isFalse();
                assertThat(put.await(Duration.ofMillis(10))).isFalse();
                assertThat(put.await(Duration.ofSeconds(-1))).isFalse();
                Thread.currentThread().interrupt();
                assertThatThrownBy(put::await).isInstanceOf(GexException.class).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                assertThat(calls).hasValue(0);
                assertThat(future).isNotDone();
            }
            absence.end();

            assertThat(put.await(Duration.ofSeconds(Long.MAX_VALUE))).isTrue();
            Threads.inParallel(2, thread -> put.await());
            assertThat(put.test()).isTrue();
            assertThat(future).isCompleted();
            put.onCompletion(failure -> calls.addAndGet(10));
            assertThat(calls).hasValue(11);
            assertThat(client.world().rma().getValue(1, there, 8)).isEqualTo(77);
        });
    }

    @OnEveryTransport
    void someOrAllEventsAreTestedAndAwaited(Transport transport) {
        whileAway(transport, (client, there, absence, pending) -> {
            Rma rma = client.world().rma();
            Event remote = rma.putValueNb(1, there, 1, 8);
            Event local = rma.putValueNb(0, client.world().segmentOf(0).address(), 1, 8);
            Event[] events = {Event.done(), remote, local};
            Event.awaitSome(events);
            if (pending) {
                assertThat(events).containsExactly(Event.done(), remote, Event.done());
                assertThat(Event.testSome(events)).isFalse();
                assertThat(Event.testAll(events)).isFalse();
            }
            absence.end();
            Event.awaitAll(events);
            assertThat(events).containsOnly(Event.done());
            assertThat(remote.test()).isTrue();
            assertThat(Event.testSome(events)).isTrue();
            assertThat(Event.testAll()).isTrue();
        });
    }

    @OnEveryTransport
    void implicitOperationsAreTrackedByCategoryThreadAndRegion(Transport transport) {
        whileAway(transport, (client, there, absence, pending) -> {
            Rma rma = client.world().rma();
            Memory got = Noise.of(1, 16);
            client.beginAccessRegion();
            rma.getNbi(1, there, got, 0, 8);
            assertBadState(client::beginAccessRegion, "in an access region");
            assertBadState(client::awaitNbi, "in an access region");
            assertBadState(client::testNbi, "in an access region");
            Event region = client.endAccessRegion();
            assertBadState(client::endAccessRegion, "begun none");
            assertThat(client.testNbi()).isTrue();

            rma.putValueNbi(1, there + 8, 5, 8);
            client.awaitNbi(EventCategory.GET);
            Threads.inParallel(1, thread -> client.awaitNbi());
            if (pending) {
                assertThat(region.leaf(EventCategory.PUT).test()).isTrue();
                assertThat(region.leaf(EventCategory.GET).test()).isFalse();
                assertThat(region.test()).isFalse();
                assertThat(client.testNbi(EventCategory.PUT)).isFalse();
                assertThat(client.testNbi()).isFalse();
            }
            absence.end();
            region.leaf(EventCategory.GET).await();
            assertThat(got.getLong(0)).isZero();
            client.awaitNbi(EventCategory.PUT);
            assertThat(client.testNbi()).isTrue();
            assertThat(rma.getValue(1, there + 8, 8)).isEqualTo(5);
        });
    }

    @OnEveryTransport
    void aTriedPutThatIsRefusedWritesNothing(Transport transport) {
        whileAway(transport, (client, there, absence, pending) -> {
            Rma rma = client.world().rma();
            int size = 1 << 15;
            byte[] model = new byte[SEGMENT];
            int at = 0;
            while (at < SEGMENT && rma.tryPutNbi(1, there + at, Noise.of(at, size), 0, size, LocalCompletion.NOW)) {
                Noise.write(at, Memory.of(model), at, size);
                at += size;
            }
            if (pending) {
                assertThat(at).isLessThan(SEGMENT);
            }
            absence.end();
            client.awaitNbi();
            Memory found = Memory.allocate(SEGMENT);
            rma.get(1, there, found, 0, SEGMENT);
            Noise.checkEqual(model, found);
        });
    }

    @OnEveryTransport
    void farMoreOperationsThanAnyQueueHoldsCanBeInFlight(Transport transport) {
        startMany(transport, 20_000);
    }

    @Test
    void aMillionOperationsCanBeInFlight() {
        startMany(Transport.named("threads-unmapped"), 1_000_000);
    }

    @Tag("slow")
    @OnEveryTransport
    void aMillionOperationsCanBeInFlightOnEveryTransport(Transport transport) {
        startMany(transport, 1_000_000);
    }

    private static void startMany(Transport transport, int count) {
        whileAway(transport, (client, there, absence, pending) -> {
            Rma rma = client.world().rma();
            long[] values = new Random(4).longs(count).toArray();
            Memory memory = Memory.of(values);
            Event[] events = new Event[count / 2];
            for (int i = 0; i < count; i++) {
                if (i % 2 == 0) {
                    events[i / 2] = rma.putNb(1, there + 8L * i, memory, 8L * i, 8, LocalCompletion.DEFER);
                } else {
                    rma.getNbi(1, there + 8L * i, memory, 8L * i, 8);
                }
            }
            if (pending) {
                assertThat(Event.testSome(events)).isFalse();
                assertThat(client.testNbi()).isFalse();
            }
            absence.end();
            Event.awaitAll(events);
            client.awaitNbi();
            long[] found = new long[count];
            rma.get(1, there, Memory.of(found), 0, 8L * count);
            assertThat(Arrays.mismatch(found, values)).isEqualTo(-1);
            assertThat(found[count - 2]).isNotZero();
        });
    }

    @Test
    void aCallbackThatThrowsFailsTheJob() {
        assertThatThrownBy(() -> Gex.builder().set("rma.mapped", "no").run(1, client -> {
                    Event put = client.world()
                            .rma()
                            .putValueNb(0, client.world().attach(8).address(), 1, 8);
                    put.onCompletion(failure -> {
                        throw new ArithmeticException("out of luck");
                    });
                    client.pollUntil(() -> false);
                }))
                .hasMessageContainingAll("completion callback of putValueNb", "out of luck");
    }
}
