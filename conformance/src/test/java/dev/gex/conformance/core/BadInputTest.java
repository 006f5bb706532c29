package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadArgument;
import static dev.gex.conformance.core.Refusals.assertBadState;
import static dev.gex.conformance.core.Refusals.assertOutOfBounds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ActiveMessages;
import dev.gex.Event;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;

/** Each refusal names the rank, the operation, the value and the limit, and comes before anything is written. */
@Tag("am")
@Tag("rma")
class BadInputTest {
    private static final int SIZE = 1000;

    private interface Call {
        void make(int rank, long remoteAddress, Memory memory, long offset, long nbytes);
    }

    private static Map<String, Call> callsOn(Team team, int handler) {
        Rma rma = team.rma();
        ActiveMessages am = team.am();
        LocalCompletion now = LocalCompletion.NOW;
        Map<String, Call> calls = new TreeMap<>();
        calls.putAll(Map.of("put", rma::put, "putNb", rma::putNb, "putNbi", rma::putNbi));
        calls.putAll(Map.of("get", rma::get, "getNb", rma::getNb, "getNbi", rma::getNbi));
        calls.putAll(Map.of("tryGetNb", rma::tryGetNb, "tryGetNbi", rma::tryGetNbi));
        calls.put("tryPutNb", (rank, at, memory, offset, n) -> rma.tryPutNb(rank, at, memory, offset, n, now));
        calls.put("tryPutNbi", (rank, at, memory, offset, n) -> rma.tryPutNbi(rank, at, memory, offset, n, now));
        calls.put("requestLong", (rank, at, memory, offset, n) -> am.requestLong(rank, handler, memory, offset, n, at));
        calls.put(
                "tryRequestLong",
                (rank, at, memory, offset, n) -> am.tryRequestLong(rank, handler, memory, offset, n, at));
        return calls;
    }

    @OnEveryTransport
    void aTransferWithABadRankOrRangeIsRefused(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            int never = client.endpoint().register(m -> {
                throw new AssertionError("a refused message was sent");
            });
            Segment mine = world.attach(SIZE);
            long there = world.segmentOf(other).address();
            Memory local = Noise.of(1, 2 * SIZE);
            // A mapped segment's first use takes another path than the later ones.
            for (int pass = 0; pass < 2; pass++) {
                callsOn(world, never).forEach((name, call) -> {
                    String who = "rank " + world.rank() + ": " + name + ":";
                    assertBadArgument(() -> call.make(2, there, local, 0, 8), who, "no rank 2", "team of 2");
                    assertBadArgument(() -> call.make(-1, there, local, 0, 0), who, "no rank -1");
                    assertOutOfBounds(() -> call.make(other, there, local, 0, SIZE + 1), who, SIZE + 1, SIZE);
                    for (long at :
                            new long[] {there - 1, there + SIZE - 7, 0, -8, Long.MAX_VALUE - 3, Long.MIN_VALUE}) {
                        assertOutOfBounds(() -> call.make(other, at, local, 0, 8), who, Long.toHexString(at), SIZE);
                    }
                    for (long offset : new long[] {-1, 2 * SIZE - 7, Long.MAX_VALUE - 3, Long.MIN_VALUE}) {
                        assertOutOfBounds(() -> call.make(other, there, local, offset, 8), who, offset, 2 * SIZE);
                    }
                    assertOutOfBounds(() -> call.make(other, there + 8, local, 8, -1), who, "-1 bytes");
                    assertBadArgument(
                            () -> call.make(world.rank(), mine.address(), mine.memory(), 7, 8), who, "overlap");
                });
                world.rma().getValue(other, there, 8);
                world.rma().getValue(world.rank(), mine.address(), 8);
            }
            world.quiesce();
            Noise.checkEqual(new byte[SIZE], mine.memory());
            Noise.check(1, local, 0, 2 * SIZE);
        });
    }

    @OnEveryTransport
    void aBadMessageValueOrOptionIsRefused(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            ActiveMessages am = world.am();
            Rma rma = world.rma();
            int most = am.maxMedium();
            Memory local = Memory.allocate(most + 1);
            assertBadState(() -> rma.put(1, 4096, local, 0, 8), "put", "rank 1 has no segment");
            assertBadState(() -> am.requestLong(1, 255, local, 0, 8, 4096), "requestLong", "no segment");
            assertThat(rma.putNb(1, -5, local, 0, 0)).isSameAs(Event.done());
            world.attach(SIZE);
            long there = world.segmentOf(1).address();
            rma.getValue(1, there, 8);

            assertBadArgument(() -> am.requestShort(2, 255), "requestShort", "no rank 2");
            assertBadArgument(() -> am.requestShort(0, 127), 127, "128 to 255");
            assertBadArgument(() -> am.requestShort(0, 256), 256, "128 to 255");
            assertBadArgument(() -> am.requestShort(0, 255, new int[17]), 17, 16);
            assertBadArgument(() -> am.requestMedium(0, 255, local, 0, most + 1), "requestMedium", most + 1, most);
            assertBadArgument(() -> am.requestLong(1, 255, local, 0, am.maxLong() + 1, there), am.maxLong());
            assertOutOfBounds(() -> am.requestMedium(0, 255, local, most, 2), "requestMedium", most + 1);
            assertOutOfBounds(() -> am.requestMedium(0, 255, local, 0, -1), "-1 bytes");

            assertBadArgument(() -> rma.putValue(1, there, 1, 0), "putValue", "1 to 8");
            assertBadArgument(() -> rma.getValue(1, there, 9), "getValue", 9, "1 to 8");
            assertOutOfBounds(() -> rma.putValue(1, there + SIZE - 3, 1, 4), "putValue", SIZE);
            assertOutOfBounds(() -> rma.getValue(1, there + SIZE, 1), "getValue", SIZE);
            assertBadArgument(() -> rma.putNb(1, there, local, 0, 8, LocalCompletion.GROUP), "GROUP");
            assertBadArgument(() -> rma.putNbi(1, there, local, 0, 8, LocalCompletion.EVENT), "EVENT");
            Memory readOnly = Memory.of(ByteBuffer.allocate(8).asReadOnlyBuffer());
            assertBadArgument(() -> rma.get(1, there, readOnly, 0, 8), "get", "read-only");
            assertBadArgument(() -> client.exit(256), "exit", 256, 255);
        });
    }
}
