package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ActiveMessages;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

@Tag("am")
@Tag("wire")
class ActiveMessageTest {
    @OnEveryTransport
    void everyKindCarriesZeroToSixteenArgumentsBothWays(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            AtomicInteger answers = new AtomicInteger();
            int answer = client.endpoint().register(m -> {
                checkArguments(m, false);
                answers.incrementAndGet();
            });
            int ask = client.endpoint().register(m -> {
                checkArguments(m, true);
                int[] args = arguments(world.rank(), m.argCount());
                switch (m.kind()) {
                    case SHORT -> m.replyShort(answer, args);
                    case MEDIUM -> m.replyMedium(answer, m.payload(), 0, 5, args);
                    case LONG ->
                        m.replyLong(
                                answer,
                                m.payload(),
                                0,
                                5,
                                world.segmentOf(m.source()).address() + 8,
                                args);
                }
            });
            world.attach(16);

            for (int rank = 0; rank < 3; rank++) {
                for (int count = 0; count <= ActiveMessages.MAX_ARGS; count++) {
                    int[] args = arguments(world.rank(), count);
                    world.am().requestShort(rank, ask, args);
                    world.am().requestMedium(rank, ask, Noise.of(1, 5), 0, 5, args);
                    world.am()
                            .requestLong(
                                    rank,
                                    ask,
                                    Noise.of(1, 5),
                                    0,
                                    5,
                                    world.segmentOf(rank).address(),
                                    args);
                }
            }
            world.quiesce();
            assertThat(answers).hasValue(3 * 17 * 3);
        });
    }

    private static int[] arguments(int sender, int count) {
        return new Random(sender).ints(count).toArray();
    }

    private static void checkArguments(Message m, boolean request) {
        assertThat(m.isRequest()).isEqualTo(request);
        assertThat(IntStream.range(0, m.argCount()).map(m::arg).toArray())
                .isEqualTo(arguments(m.source(), m.argCount()));
        Noise.checkEqual(Noise.bytes(1, m.kind() == MessageKind.SHORT ? 0 : 5), m.payload());
    }

    @OnEveryTransport
    void aMediumOfAnySizeIsEchoedIntactAndItsSourceIsFreeOnReturn(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int most = world.am().maxMedium();
            assertThat(most).isGreaterThanOrEqualTo(64_000);
            List<Integer> sizes = new ArrayList<>(List.of(0, 1, 7, 1400, 1472, 64_000, most - 1, most));
            for (int edge = 64; edge < most; edge *= 4) {
                sizes.addAll(List.of(edge - 81, edge - 80, edge - 23, edge - 16, edge - 15, edge, edge + 49));
            }
            sizes.removeIf(size -> size < 0);
            List<Integer> echoed = new ArrayList<>();
            int echo = client.endpoint().register(m -> {
                Noise.checkEqual(Noise.bytes(m.arg(0), m.arg(0)), m.payload());
                echoed.add(m.arg(0));
            });
            int ask = client.endpoint().register(m -> {
                assertThat(m.payload().address() % Long.BYTES).isZero();
                m.replyMedium(echo, m.payload(), 0, m.payload().size(), sixteen(m.arg(0)));
            });
            world.barrier();

            Memory source = Memory.allocate(most + 3);
            for (int size : sizes) {
                Noise.write(size, source, 3, size);
                world.am().requestMedium((world.rank() + 1) % 3, ask, source, 3, size, sixteen(size));
                source.fill(0, source.size(), (byte) -1);
            }
            world.quiesce();
            assertThat(echoed).containsExactlyInAnyOrderElementsOf(sizes);
        });
    }

    private static int[] sixteen(int first) {
        return Arrays.copyOf(new int[] {first}, ActiveMessages.MAX_ARGS);
    }

    @OnEveryTransport
    void aLongIsWhollyInTheSegmentBeforeItsHandlerRuns(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int[] sizes = {1, 8, 1001, 64_511, 64_512, 64_513, 129_024, 700_001};
            int half = 1 << 20;
            Segment mine = world.attach(2 * half);
            List<Integer> echoed = new ArrayList<>();
            Consumer<Message> check = m -> {
                assertThat(m.destination()).isEqualTo(mine.address() + m.arg(1) + (m.isRequest() ? 0 : half));
                assertThat(m.payload().address()).isEqualTo(m.destination());
                Noise.checkEqual(Noise.bytes(m.arg(0), m.arg(0)), m.payload());
            };
            int echo = client.endpoint().register(m -> {
                check.accept(m);
                echoed.add(m.arg(0));
            });
            int ask = client.endpoint().register(m -> {
                check.accept(m);
                long back = world.segmentOf(m.source()).address() + half + m.arg(1);
                m.replyLong(echo, m.payload(), 0, m.arg(0), back, m.arg(0), m.arg(1));
            });
            world.barrier();

            int next = (world.rank() + 1) % 3;
            int offset = 0;
            for (int size : sizes) {
                Memory source = Noise.of(size, size);
                world.am()
                        .requestLong(
                                next,
                                ask,
                                source,
                                0,
                                size,
                                world.segmentOf(next).address() + offset,
                                size,
                                offset);
                source.fill(0, size, (byte) 0);
                offset += size;
            }
            world.quiesce();
            assertThat(echoed)
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.of(sizes).boxed().toList());
        });
    }

    @OnEveryTransport
    void anEmptyLongDeliversAnyAddressAndALongValueSurvivesAsTwoArguments(Transport transport) {
        transport.run(2, client -> {
            List<Long> values = List.of(0L, -1L, 0x8000_0000L, 0x1234_5678_9abc_def0L, Long.MIN_VALUE);
            List<Long> returned = new ArrayList<>();
            int echo = client.endpoint().register(m -> returned.add(m.destination()));
            int ask = client.endpoint().register(m -> {
                assertThat(m.payload().size()).isZero();
                assertThat(m.longArg(1)).isEqualTo(m.destination());
                m.replyLong(echo, m.payload(), 0, 0, m.destination());
            });
            client.world().barrier();
            for (long value : values) {
                int[] args = {9, ActiveMessages.low(value), ActiveMessages.high(value)};
                client.world().am().requestLong(1 - client.world().rank(), ask, Noise.of(0, 0), 0, 0, value, args);
            }
            client.world().quiesce();
            assertThat(returned).containsExactlyInAnyOrderElementsOf(values);
        });
    }

    @OnEveryTransport
    void tryFormsRefuseWhenATargetIsAwayAndSendNothingThen(Transport transport) {
        Absence absence = new Absence();
        transport.run(2, client -> {
            Team world = client.world();
            AtomicInteger answers = new AtomicInteger();
            int answer = client.endpoint().register(m -> answers.incrementAndGet());
            int ask = client.endpoint().register(m -> {
                if (!m.tryReplyMedium(
                        answer, m.payload(), 0, Math.min(60_000, m.payload().size()))) {
                    m.replyShort(answer);
                }
            });
            world.attach(100_000);
            int sent = 0;
            if (world.rank() == 1) {
                absence.serve(client);
            } else {
                absence.begin(client);
                Memory source = Noise.of(1, 100_000);
                ActiveMessages am = world.am();
                sent += am.tryRequestLong(
                                1, ask, source, 0, 100_000, world.segmentOf(1).address())
                        ? 1
                        : 0;
                while (am.tryRequestMedium(1, ask, source, 0, 60_000)) {
                    assertThat(++sent)
                            .as("Mediums queued for a rank that does not poll")
                            .isLessThan(10_000);
                }
                while (am.tryRequestShort(1, ask)) {
                    assertThat(++sent)
                            .as("Shorts queued for a rank that does not poll")
                            .isLessThan(10_000_000);
                }
                absence.end();
                client.pollUntil(() -> am.tryRequestShort(1, ask));
                sent++;
            }
            world.quiesce();
            assertThat(answers).hasValue(sent);
        });
    }

    @OnEveryTransport
    void aTriedLongReplyArrivesWholeOrNotAtAll(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int size = 300_000;
            AtomicInteger answers = new AtomicInteger();
            int answer = client.endpoint().register(m -> {
                if (m.kind() == MessageKind.LONG) {
                    Noise.checkEqual(Noise.bytes(m.arg(0), size), m.payload());
                }
                answers.incrementAndGet();
            });
            int ask = client.endpoint().register(m -> {
                Memory source = Noise.of(m.arg(0), size);
                long there = world.segmentOf(m.source()).address() + (long) size * m.arg(0);
                if (!m.tryReplyLong(answer, source, 0, size, there, m.arg(0)) && !m.tryReplyShort(answer)) {
                    m.replyShort(answer);
                }
                source.fill(0, size, (byte) 0);
            });
            world.attach(6 * size);
            for (int i = 0; i < 6; i++) {
                world.am().requestShort(1 - world.rank(), ask, i);
            }
            world.quiesce();
            assertThat(answers).hasValue(6);
        });
    }

    @OnEveryTransport
    void aDeferredTaskMaySendAndQuiesceWaitsForTheWholeChain(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            AtomicInteger hops = new AtomicInteger();
            client.endpoint().register(HandlerSpec.named("hop").at(200), m -> {
                int left = m.arg(0);
                hops.incrementAndGet();
                if (left > 1) {
                    client.defer(() -> world.am().requestShort(next, 200, left - 1));
                }
            });
            world.barrier();
            if (world.rank() == 0) {
                world.am().requestShort(next, 200, 60);
            }
            world.quiesce();
            assertThat(hops).hasValue(20);
        });
    }
}
