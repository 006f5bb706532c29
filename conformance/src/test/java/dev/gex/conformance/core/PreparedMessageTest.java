package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadArgument;
import static dev.gex.conformance.core.Refusals.assertBadState;
import static dev.gex.conformance.core.Refusals.assertOutOfBounds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.ActiveMessages;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("am")
@Tag("wire")
class PreparedMessageTest {
    private static final int SLOT = 200_000;

    @OnEveryTransport
    void requestsAndRepliesOfEachKindGoFromOurBufferOrTheUsers(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            AtomicInteger answers = new AtomicInteger();
            int answer = client.endpoint().register(m -> {
                Noise.checkEqual(Noise.bytes(m.arg(0), m.arg(1)), m.payload());
                answers.incrementAndGet();
            });
            int ask = client.endpoint().register(m -> {
                int size = m.arg(1);
                Noise.checkEqual(Noise.bytes(m.arg(0), size), m.payload());
                Memory own = m.arg(2) == 0 ? null : Memory.allocate(size);
                m.prepareReply(m.kind(), own, size, size, 3).cancel();
                PreparedMessage reply = m.prepareReply(m.kind(), own, size, Long.MAX_VALUE, 3);
                long there = world.segmentOf(m.source()).address() + SLOT;
                commit(reply, m.kind(), answer, there, m.arg(0), size, m.arg(2));
            });
            world.attach(2 * SLOT);

            int sent = 0;
            for (MessageKind kind : List.of(MessageKind.MEDIUM, MessageKind.LONG)) {
                for (int users = 0; users < 2; users++) {
                    int most = kind == MessageKind.LONG && users == 1
                            ? SLOT
                            : world.am().maxMedium();
                    for (int size : new int[] {0, 1, 500, 20_000, most}) {
                        Memory own = users == 0 ? null : Memory.of(new byte[size + 10]);
                        PreparedMessage request = world.am().prepare(kind, next, own, size, size + 100, 3);
                        assertThat(request.size()).isBetween((long) size, size + 100L);
                        commit(request, kind, ask, world.segmentOf(next).address(), ++sent, size, users);
                        int expected = sent;
                        client.pollUntil(() -> answers.get() == expected);
                    }
                }
            }
            world.quiesce();
            assertThat(answers).hasValue(20);
        });
    }

    private static void commit(PreparedMessage message, MessageKind kind, int handler, long there, int... args) {
        Noise.write(args[0], message.buffer(), 0, args[1]);
        if (kind == MessageKind.MEDIUM) {
            message.commitMedium(handler, args[1], args);
        } else {
            message.commitLong(handler, args[1], there, args);
        }
    }

    @OnEveryTransport
    void cancellingOrCommittingLessGivesTheRoomBack(Transport transport) {
        transport.run(2, client -> {
            ActiveMessages am = client.world().am();
            int other = 1 - client.world().rank();
            AtomicInteger arrived = new AtomicInteger();
            int count = client.endpoint().register(m -> {
                Noise.checkEqual(Noise.bytes(m.arg(0), m.arg(0)), m.payload());
                arrived.incrementAndGet();
            });
            client.world().barrier();
            for (int i = 0; i < 600; i++) {
                int reserved = i % 3 == 0 ? am.maxMedium() : 200 + 20 * i;
                try (PreparedMessage message = am.prepare(MessageKind.MEDIUM, other, null, reserved, reserved, 1)) {
                    message.buffer().fill(0, reserved, (byte) i);
                    if (i % 2 == 0) {
                        Noise.write(i % 200, message.buffer(), 0, i % 200);
                        message.commitMedium(count, i % 200, i % 200);
                    }
                }
            }
            client.world().quiesce();
            assertThat(arrived).hasValue(300);
        });
    }

    @OnEveryTransport
    void tryPrepareGivesNothingWhileTheTargetsQueueIsFull(Transport transport) {
        Absence absence = new Absence();
        transport.run(2, client -> {
            AtomicInteger answers = new AtomicInteger();
            int answer = client.endpoint().register(m -> answers.incrementAndGet());
            int ask = client.endpoint().register(m -> {
                PreparedMessage reply = m.tryPrepareReply(MessageKind.MEDIUM, null, 60_000, 60_000, 0);
                if (reply == null) {
                    m.replyShort(answer);
                } else {
                    reply.commitMedium(answer, 60_000);
                }
            });
            client.world().barrier();
            int sent = 0;
            if (client.world().rank() == 1) {
                absence.serve(client);
            } else {
                absence.begin(client);
                PreparedMessage request;
                while ((request = client.world().am().tryPrepare(MessageKind.MEDIUM, 1, null, 60_000, 60_000, 0))
                        != null) {
                    request.commitMedium(ask, 60_000);
                    assertThat(++sent).isLessThan(10_000);
                }
                absence.end();
            }
            client.world().quiesce();
            assertThat(answers).hasValue(sent);
        });
    }

    @OnEveryTransport
    void aWrongCommitLeavesTheMessagePreparedAndNothingElseMayBeSentMeanwhile(Transport transport) {
        transport.run(2, client -> {
            ActiveMessages am = client.world().am();
            int other = 1 - client.world().rank();
            AtomicInteger arrived = new AtomicInteger();
            int count = client.endpoint().register(m -> arrived.incrementAndGet());
            client.world().attach(64);
            long there = client.world().segmentOf(other).address();
            long tooMuch = am.maxMedium() + 1;
            assertBadArgument(() -> am.prepare(MessageKind.SHORT, other, null, 0, 0, 0), "SHORT");
            assertBadArgument(() -> am.prepare(MessageKind.MEDIUM, other, null, 9, 8, 0), "9 to 8");
            assertBadArgument(() -> am.prepare(MessageKind.MEDIUM, other, null, 0, 8, 17), 17, 16);
            assertBadArgument(() -> am.prepare(MessageKind.LONG, other, null, tooMuch, tooMuch, 0), am.maxMedium());
            assertOutOfBounds(() -> am.prepare(MessageKind.MEDIUM, other, Noise.of(0, 4), 5, 5, 0), "5 bytes");

            PreparedMessage message = am.prepare(MessageKind.LONG, other, null, 16, 16, 1);
            Memory buffer = message.buffer();
            assertBadArgument(() -> message.commitLong(count, 17, there, 0), 17, 16);
            assertBadArgument(() -> message.commitLong(count, 16, there), "0 arguments");
            assertBadArgument(() -> message.commitMedium(count, 16, 0), "Long");
            assertOutOfBounds(() -> message.commitLong(count, 16, there + 49, 0), "commitLong", 64);
            assertBadState(() -> am.requestShort(other, count), "prepared");
            assertBadState(() -> am.prepare(MessageKind.MEDIUM, other, null, 0, 0, 0), "prepared");
            assertBadState(client::poll, "prepared");
            Threads.inParallel(1, thread -> assertBadState(message::cancel, "another thread's"));
            message.commitLong(count, 16, there + 48, 0);

            assertBadState(() -> message.commitLong(count, 16, there, 0), "committed");
            assertOutOfBounds(() -> buffer.putByte(0, (byte) 1));
            client.world().quiesce();
            assertThat(arrived).hasValue(1);
        });
    }

    @Test
    void aHandlerThatLeavesItsReplyPreparedFailsTheJob() {
        assertThatThrownBy(() -> Gex.run(1, client -> {
                    int forget = client.endpoint().register(m -> m.prepareReply(MessageKind.MEDIUM, null, 0, 8, 0));
                    client.world().am().requestShort(0, forget);
                    client.pollUntil(() -> false);
                }))
                .hasMessageContaining("still prepared");
    }
}
