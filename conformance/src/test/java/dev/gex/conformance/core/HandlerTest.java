package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadArgument;
import static dev.gex.conformance.core.Refusals.assertBadState;
import static dev.gex.conformance.core.Refusals.assertOutOfBounds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("am")
@Tag("wire")
class HandlerTest {
    @Test
    void handlersTakeTheirFixedIndexOrTheHighestFreeOne() {
        Gex.run(1, client -> {
            Endpoint endpoint = client.endpoint();
            assertThat(endpoint.register(HandlerSpec.named("fixed").at(254), m -> {}))
                    .isEqualTo(254);
            assertThat(endpoint.register(m -> {})).isEqualTo(255);
            for (int expected = 253; expected >= 128; expected--) {
                assertThat(endpoint.register(m -> {})).isEqualTo(expected);
            }
            assertBadState(() -> endpoint.register(m -> {}), "rank 0", "register", 128);
            assertBadState(() -> endpoint.register(HandlerSpec.named("late").at(254), m -> {}), 254, "late", "fixed");
            assertBadArgument(() -> HandlerSpec.named("low").at(127), 127, 128, 255);
            assertBadArgument(() -> HandlerSpec.named("high").at(256), 256, 128, 255);
            assertBadArgument(() -> HandlerSpec.named("many").args(17), 17, 16);
        });
    }

    @OnEveryTransport
    void aMessageTellsItsSourceEndpointAndHandler(Transport transport) {
        transport.run(2, client -> {
            int other = 1 - client.world().rank();
            List<Object> seen = new ArrayList<>();
            HandlerSpec spec = HandlerSpec.named("look")
                    .only(MessageKind.SHORT)
                    .requestsOnly()
                    .args(1);
            int look = client.endpoint().register(spec, m -> {
                seen.addAll(List.of(
                        m.source(),
                        m.endpoint(),
                        m.handler().name(),
                        m.handler().index().orElseThrow()));
            });
            client.world().barrier();
            client.world().am().requestShort(other, look, 1);
            client.world().quiesce();
            assertThat(seen).containsExactly(other, client.endpoint(), "look", look);
        });
    }

    @OnEveryTransport
    void aNewEndpointDoesNotInheritTheHandlersOfTheOneWhoseIndexItTakes(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            List<String> ran = new ArrayList<>();
            for (String name : List.of("old", "new")) {
                Endpoint endpoint = client.createEndpoint();
                int note = endpoint.register(m -> ran.add(name));
                world.barrier();
                client.endpoint().pair(endpoint.index()).am().requestShort(1 - world.rank(), note);
                world.quiesce();
                endpoint.destroy();
            }
            assertThat(ran).containsExactly("old", "new");
        });
    }

    @OnEveryTransport
    void aLentPayloadIsAlignedWhateverCameBeforeIt(Transport transport) {
        transport.run(2, client -> {
            List<Long> addresses = new ArrayList<>();
            int note = client.endpoint().register(m -> addresses.add(m.payload().address()));
            client.world().barrier();
            for (int count = 0; count < 4; count++) {
                int nbytes = 1 + 3 * count;
                try (PreparedMessage message = client.world()
                        .am()
                        .prepare(MessageKind.MEDIUM, 1 - client.world().rank(), null, nbytes, nbytes, count)) {
                    addresses.add(message.buffer().address());
                    message.commitMedium(note, nbytes, new int[count]);
                }
            }
            client.world().quiesce();
            assertThat(addresses).hasSize(8).allMatch(address -> address % 8 == 0);
        });
    }

    @OnEveryTransport
    void aHandlerMayReplyOnceAndDoNothingElse(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(8);
            Memory word = Memory.allocate(8);
            world.rma().get(world.rank(), mine.address(), word, 0, 8);
            String me = "rank " + world.rank();
            List<Message> kept = new ArrayList<>();
            List<Memory> payloads = new ArrayList<>();
            Runnable checkRestricted = () -> {
                assertBadState(() -> world.am().requestShort(0, 255), me, "requestShort", "handler");
                assertBadState(() -> world.am().tryRequestShort(0, 255), "tryRequestShort");
                assertBadState(() -> world.rma().put(world.rank(), mine.address(), word, 0, 8), me, "put");
                assertBadState(() -> world.rma().getValue(world.rank(), mine.address(), 8), "getValue");
                assertBadState(client::poll, "poll");
                assertBadState(() -> client.pollUntil(() -> false), "pollUntil");
                assertBadState(client::awaitNbi, "awaitNbi");
                assertBadState(world::barrier, "barrier");
                assertBadState(() -> world.split(0, 0), "split");
                assertBadState(client::close, "close");
            };
            int answer = client.endpoint().register(m -> {
                checkRestricted.run();
                assertBadState(() -> m.replyShort(255), me, "replyShort", "a reply cannot be answered");
                kept.add(m);
            });
            int ask = client.endpoint().register(m -> {
                checkRestricted.run();
                assertOutOfBounds(() -> m.arg(1), me, "argument 1");
                assertOutOfBounds(() -> m.arg(-1), "argument -1");
                assertBadState(m::destination, "MEDIUM");
                assertBadArgument(() -> m.replyShort(5), "replyShort", 5, 128);
                assertOutOfBounds(() -> m.replyLong(
                        answer, word, 0, 8, world.segmentOf(m.source()).address() + 1));
                m.replyShort(answer);
                assertBadState(() -> m.replyMedium(answer, word, 0, 8), me, "replyMedium", "answered already");
                assertBadState(() -> m.tryReplyShort(answer), "answered already");
                kept.add(m);
                payloads.add(m.payload());
            });
            world.barrier();
            world.am().requestMedium(1 - world.rank(), ask, word, 0, 8, 7);
            world.quiesce();

            assertThat(kept).hasSize(2).allSatisfy(m -> {
                assertBadState(() -> m.arg(0), "only by its handler");
                assertBadState(() -> m.replyShort(answer), "only by its handler");
            });
            assertOutOfBounds(() -> payloads.get(0).getByte(0), "ends with its handler");
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"threads", "smp"})
    void aHandlerThatThrowsFailsTheJobWithItsNameAndStack(String name) {
        Throwable failure = failureOfSending(name, HandlerSpec.named("divide").at(200), 200);
        assertThat(failure)
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll("rank 1", "handler 200", "'divide'", "from rank 0", "out of luck")
                .hasStackTraceContaining("HandlerTest.runOutOfLuck");
    }

    @ParameterizedTest
    @ValueSource(strings = {"threads", "smp"})
    void aMessageForNoHandlerFailsTheJob(String name) {
        assertThat(failureOfSending(name, HandlerSpec.named("other").at(200), 201))
                .isInstanceOf(GexException.class)
                .hasMessageContainingAll("rank 1", "handler 201", "none is registered");
    }

    @Test
    void aMessageOfAnUndeclaredShapeFailsTheJob() {
        HandlerSpec picky = HandlerSpec.named("picky").at(200);
        for (HandlerSpec spec : List.of(picky.only(MessageKind.MEDIUM), picky.repliesOnly(), picky.args(2))) {
            assertThat(failureOfSending("threads", spec, 200))
                    .hasMessageContainingAll("SHORT request from rank 0 with 0 arguments", "'picky'");
        }
    }

    private static Throwable failureOfSending(String name, HandlerSpec spec, int index) {
        Gex.Program program = client -> send(client, spec, index);
        String handlerName = spec.name();
        return catchThrowable(() -> {
            if (name.equals("threads")) {
                Gex.run(2, program);
            } else {
                Transport.named(name)
                        .run(
                                2,
                                client -> send(
                                        client, HandlerSpec.named(handlerName).at(200), index));
            }
        });
    }

    private static void send(Client client, HandlerSpec spec, int index) {
        client.endpoint().register(spec, m -> runOutOfLuck());
        client.world().barrier();
        if (client.world().rank() == 0) {
            client.world().am().requestShort(1, index);
        }
        client.pollUntil(() -> false);
    }

    private static void runOutOfLuck() {
        throw new ArithmeticException("out of luck");
    }
}
