package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.legacy.Handlers;
import dev.gex.legacy.gasnet_handlerentry_t;
import dev.gex.legacy.gasnet_token_t;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/** Active Messages. */
final class MessageChecks {
    /** A handler of each prototype: it sends a request's contents back to itself, and notes a reply's. */
    static final List<gasnet_handlerentry_t> ECHOES = IntStream.range(0, 34)
            .mapToObj(row -> echo((row % 2 == 0 ? "Short" : "Payload") + row / 2))
            .toList();

    private static final int LENGTH = 41;

    // Offsets in a segment: the sources of requests and replies that are given by address, and the targets of Longs.
    private static final int REQUEST_SOURCE = 0;
    private static final int REPLY_SOURCE = 100;
    private static final int REQUEST_TARGET = 201;
    private static final int REPLY_TARGET = 303;

    private static final Queue<Echo> REPLIES = new ConcurrentLinkedQueue<>();

    /** Whether requests and replies use the forms that take their count as an argument. */
    private static volatile boolean variadic;

    private record Echo(int source, MessageKind kind, List<Object> args, byte[] payload) {}

    private MessageChecks() {}

    @Check
    static void everyRequestAndReplyFamilyCarriesItsArgumentsAndPayload() {
        for (int count = 0; count <= gasnet_AMMaxArgs(); count++) {
            exchange("Short", MessageKind.SHORT, count, false);
            for (boolean byAddress : new boolean[] {false, true}) {
                exchange("Medium", MessageKind.MEDIUM, count, byAddress);
                exchange("Long", MessageKind.LONG, count, byAddress);
                exchange("LongAsync", MessageKind.LONG, count, byAddress);
            }
        }
    }

    @Check
    static void theVariadicFormsDoTheSameAndCheckTheirCount() {
        variadic = true;
        barrier();
        everyRequestAndReplyFamilyCarriesItsArgumentsAndPayload();
        barrier();
        variadic = false;
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestShort(next(), SCRIPTED, 1, 7, 8), "numargs is 1");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestShort(next(), SCRIPTED, 17, new int[17]), "of 16");
    }

    @Check
    static void theLargestMediumGoesBothWaysWithAnyNumberOfArguments() {
        for (int count : new int[] {0, 1, 15, 16}) {
            byte[] payload = noise(count, gasnet_AMMaxMedium());
            payload[0] = 0;
            send("RequestMedium", next(), MessageKind.MEDIUM, Collections.nCopies(count, -1), payload, 0, 0);
            GASNET_BLOCKUNTIL(() -> !REPLIES.isEmpty());
            assertThat(REPLIES.remove().payload).isEqualTo(payload);
        }
    }

    @Check
    static void aLoopThatOnlySendsRunsItsHandlers() {
        int ignored = gasnet_QueryGexObjects().endpoint().register(message -> {});
        Memory source = Memory.of(new long[1]);
        long there = there();
        List<Runnable> requests = List.of(
                () -> gasnet_AMRequestShort0(next(), ignored),
                () -> gasnet_AMRequestMedium0(next(), ignored, source, 0, 8),
                () -> gasnet_AMRequestLong0(next(), ignored, source, 0, 8, there));
        for (Runnable request : requests) {
            barrier();
            // The core's request does not poll, and a message to this node itself has arrived for certain.
            gasnet_QueryGexObjects().team().am().requestMedium(gasnet_mynode(), NOTING, source, 0, 8);
            request.run();
            assertThat(ARRIVALS.poll()).isNotNull();
        }
    }

    @Check
    static void theLargestMediumArrivesAndALargerOneIsABadArgument() {
        int most = gasnet_AMMaxMedium();
        Memory source = Memory.of(noise(gasnet_mynode(), most + 1));
        assertRefused(
                GASNET_ERR_BAD_ARG,
                () -> gasnet_AMRequestMedium0(next(), NOTING, source, 0, most + 1),
                "gasnet_AMRequestMedium0",
                "limit of " + most);
        assertThat(gasnet_AMRequestMedium0(next(), NOTING, source, 0, most)).isEqualTo(GASNET_OK);
        assertThat(nextArrival().bytes()).isEqualTo(read(Memory.of(noise(previous(), most + 1)), 0, most));
        assertThat(List.of((long) most, gasnet_AMMaxLongRequest(), gasnet_AMMaxLongReply()))
                .allMatch(limit -> limit >= 512);
    }

    @Check
    static void anEmptyMediumIgnoresItsSourceAddressAndPollingDeliversIt() {
        assertThat(gasnet_AMRequestMedium0(next(), NOTING, 0, 0)).isEqualTo(GASNET_OK);
        while (ARRIVALS.isEmpty()) {
            assertThat(gasnet_AMPoll()).isEqualTo(GASNET_OK);
            Thread.yield();
        }
        assertThat(nextArrival().bytes()).isEmpty();
    }

    @Check
    static void everyEmptyPayloadIgnoresItsSourceInEitherForm() {
        Memory small = Memory.of(new byte[1]);
        script = token ->
                assertThat(gasnet_AMReplyMedium0(token, NOTING, null, 5, 0)).isEqualTo(GASNET_OK);
        barrier();
        assertThat(new int[] {
                    gasnet_AMRequestMedium0(next(), NOTING, null, 0, 0),
                    gasnet_AMRequestMedium0(next(), NOTING, small, 2, 0),
                    gasnet_AMRequestMedium0(next(), NOTING, Long.MIN_VALUE, 0),
                    gasnet_AMRequestLong0(next(), NOTING, null, -1, 0, there()),
                    gasnet_AMRequestLong0(next(), NOTING, here() - 1, 0, there()),
                    gasnet_AMRequestShort0(next(), SCRIPTED)
                })
                .containsOnly(GASNET_OK);
        for (int i = 0; i < 6; i++) {
            assertThat(nextArrival().bytes()).isEmpty();
        }
    }

    @Check
    static void anEmptyPayloadMayNameAnyAddressInARequestOrAReply() {
        for (long address : new long[] {0, 1, -1, 0x0fed_cba9_8765_4321L, here()}) {
            script = token -> gasnet_AMReplyLong0(token, NOTING, address, 0, address);
            gasnet_AMRequestShort0(gasnet_mynode(), SCRIPTED);
            assertThat(nextArrival().address()).isEqualTo(address);
            script = token -> gasnet_AMReplyMedium0(token, NOTING, address, 0);
            gasnet_AMRequestShort0(gasnet_mynode(), SCRIPTED);
            assertThat(nextArrival().bytes()).isEmpty();
        }
    }

    @Check
    static void aNullPointerIsABadArgument() {
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestMedium0(next(), NOTING, null, 0, 8), "8 bytes is null");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMReplyShort0(null, SCRIPTED), "the token is null");
        script = token -> {
            assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMGetMsgSource(token, null), "srcindex");
            assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMGetMsgSource(token, new int[0]), "srcindex");
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
        };
        gasnet_AMRequestShort0(gasnet_mynode(), SCRIPTED);
        nextArrival();
    }

    @Check
    static void aBadNodeHandlerOrSourceIsABadArgument() {
        assertRefused(
                GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestShort0(gasnet_nodes(), SCRIPTED), "gasnet_AMRequestShort0");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_AMRequestShort1(next(), 127, 0), "handler 127");
        assertRefused(
                GASNET_ERR_BAD_ARG,
                () -> gasnet_AMRequestMedium0(next(), NOTING, here() - 1, 8),
                "outside this node's segment");
    }

    @Check
    static void aHandlerMayReplyOnceAndMayNotRequest() {
        List<Throwable> thrown = new ArrayList<>();
        script = token -> {
            thrown.add(catchThrowable(() -> gasnet_AMRequestShort0(next(), SCRIPTED)));
            thrown.add(catchThrowable(() -> gasnet_AMPoll()));
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
            thrown.add(catchThrowable(() -> gasnet_AMReplyMedium0(token, NOTING, 0, 0)));
        };
        barrier();
        gasnet_AMRequestShort0(next(), SCRIPTED);
        nextArrival();
        barrier();
        assertThat(thrown).hasSize(3).allMatch(IllegalStateException.class::isInstance);
    }

    private static void exchange(String family, MessageKind kind, int count, boolean byAddress) {
        long seed = (gasnet_mynode() * 100L + count) * 100 + family.length() + (byAddress ? 50 : 0);
        List<Object> args = List.copyOf(new Random(seed).ints(count).boxed().toList());
        byte[] payload = noise(seed, kind == MessageKind.SHORT ? 0 : LENGTH);
        if (payload.length > 0) {
            // Tells the handler which form to reply with.
            payload[0] = (byte) (byAddress ? 1 : 0);
        }
        send("Request" + family, next(), kind, args, payload, REQUEST_SOURCE, there() + REQUEST_TARGET);
        GASNET_BLOCKUNTIL(() -> !REPLIES.isEmpty());
        Echo reply = REPLIES.remove();
        assertThat(List.of(reply.source, reply.kind, reply.args))
                .as(family + count)
                .isEqualTo(List.of(next(), kind, args));
        assertThat(reply.payload).as(family + count).isEqualTo(payload);
        if (kind == MessageKind.LONG) {
            assertThat(read(memory(), REPLY_TARGET, LENGTH)).isEqualTo(payload);
        }
    }

    private static void send(
            String family, Object to, MessageKind kind, List<Object> args, byte[] payload, int stage, long target) {
        int row = 2 * args.size() + (kind == MessageKind.SHORT ? 0 : 1);
        List<Object> all = new ArrayList<>(List.of(to, ECHOES.get(row).index));
        if (kind != MessageKind.SHORT) {
            if (payload[0] == 1) {
                write(stage, payload);
            }
            all.addAll(payload[0] == 1 ? List.of(here() + stage) : List.of(Memory.of(payload), 0L));
            all.add((long) payload.length);
        }
        if (kind == MessageKind.LONG) {
            all.add(target);
        }
        int[] array = args.stream().mapToInt(arg -> (int) arg).toArray();
        all.addAll(variadic ? List.of(array.length, array) : args);
        assertThat(Calls.named("gasnet_AM" + family + (variadic ? "" : args.size()), all))
                .isEqualTo(GASNET_OK);
    }

    private static void handle(Object[] parameters) {
        gasnet_token_t token = (gasnet_token_t) parameters[0];
        MessageKind kind = token.message().kind();
        boolean isShort = kind == MessageKind.SHORT;
        List<Object> args = List.of(parameters).subList(isShort ? 1 : 3, parameters.length);
        byte[] payload = isShort ? new byte[0] : read((Memory) parameters[1], 0, (long) parameters[2]);
        int[] source = {-1};
        assertThat(gasnet_AMGetMsgSource(token, source)).isEqualTo(GASNET_OK);
        boolean request = token.message().isRequest();
        if (kind == MessageKind.MEDIUM) {
            assertThat(((Memory) parameters[1]).address() % Long.BYTES).isZero();
        }
        if (kind == MessageKind.LONG) {
            assertThat(((Memory) parameters[1]).address())
                    .isEqualTo(here() + (request ? REQUEST_TARGET : REPLY_TARGET));
        }
        if (request) {
            String family = isShort ? "ReplyShort" : kind == MessageKind.MEDIUM ? "ReplyMedium" : "ReplyLong";
            send(family, token, kind, args, payload, REPLY_SOURCE, segmentOf(source[0]).addr + REPLY_TARGET);
        } else {
            REPLIES.add(new Echo(source[0], kind, args, payload));
        }
    }

    private static gasnet_handlerentry_t echo(String prototype) {
        try {
            Class<?> type = Class.forName(Handlers.class.getName() + "$" + prototype);
            Object handler = Proxy.newProxyInstance(
                    type.getClassLoader(), new Class<?>[] {type}, (proxy, method, parameters) -> {
                        handle(parameters);
                        return null;
                    });
            return gasnet_handlerentry_t.class.getConstructor(int.class, type).newInstance(0, handler);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(prototype, e);
        }
    }
}
