package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadArgument;
import static dev.gex.conformance.core.Refusals.assertBadState;
import static dev.gex.conformance.core.Refusals.assertOutOfBounds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.Endpoint;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Peers;
import dev.gex.RemoteSegment;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("rma")
class SegmentTest {
    @OnEveryTransport
    void segmentsDifferInSizeStartAsZerosAndAreKnownToAll(Transport transport) {
        boolean mapping = !transport.settings().containsKey("rma.mapped");
        transport.run(3, client -> {
            Team world = client.world();
            assertThat(world.findSegment(0)).isEmpty();
            assertThat(client.endpoint().segment()).isEmpty();
            Segment mine = world.attach(1 + 5_000L * world.rank());
            assertThat(client.endpoint().segment()).containsSame(mine);
            assertThat(mine.address() % 4096).isZero();
            assertThat(mine.memory().address()).isEqualTo(mine.address());
            assertThat(world.segmentOf(world.rank()).address()).isEqualTo(mine.address());
            Noise.checkEqual(new byte[1 + 5_000 * world.rank()], mine.memory());
            mine.memory().putByte(mine.size() - 1, (byte) (10 + world.rank()));
            world.barrier();

            for (int rank = 0; rank < 3; rank++) {
                RemoteSegment theirs = world.segmentOf(rank);
                long last = 5_000L * rank;
                assertThat(theirs.size()).isEqualTo(last + 1);
                assertThat(world.rma().getValue(rank, theirs.address() + last, 1))
                        .isEqualTo(10 + rank);
                boolean near = mapping && client.neighbourhood().ranks().contains(rank);
                assertThat(theirs.mapped().map(memory -> (int) memory.getByte(last)))
                        .isEqualTo(near ? Optional.of(10 + rank) : Optional.empty());
            }
            world.barrier();
        });
    }

    @OnEveryTransport
    void anAttachThatIsWrongOnOneRankFailsOnAllAndChangesNothing(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            boolean culprit = world.rank() == 1;
            assertBadArgument(() -> world.attach(culprit ? 0 : 8), "attach", "rank 1", "not 0");
            assertBadArgument(() -> world.attach(culprit ? -5 : 8), "rank 1", -5);
            for (long huge : new long[] {1L << 50, Long.MAX_VALUE}) {
                assertThatThrownBy(() -> world.attach(culprit ? huge : 8))
                        .isInstanceOf(GexException.class)
                        .hasMessageContainingAll("attach", "bytes are needed");
            }
            assertThat(client.endpoint().segment()).isEmpty();
            world.attach(8);
            assertBadState(() -> world.attach(8), "has a segment already");
            assertThat(world.rma().getValue(1, world.segmentOf(1).address(), 8)).isZero();
        });
    }

    @OnEveryTransport
    void anAttachTouchesNoneOfItsSegment(Transport transport) {
        transport.run(2, client -> {
            long size = 256 << 20;
            Team world = client.world();
            Memory mine = world.attach(size).memory();
            assertThat(residentPages(mine)).isZero();
            world.barrier();
            int other = 1 - world.rank();
            world.rma().putValue(other, world.segmentOf(other).address() + size - 8, 7, 8);
            world.barrier();
            assertThat(new long[] {mine.getLong(0), mine.getLong(size - 8)}).containsExactly(0, 7);
            assertThat(residentPages(mine)).isPositive();
        });
    }

    /** The page map has a word for each page, whose sign says that the page is present. */
    private static long residentPages(Memory memory) throws IOException {
        ByteBuffer words = ByteBuffer.allocate((int) (memory.size() / 4096 * Long.BYTES));
        try (FileChannel map = FileChannel.open(Path.of("/proc/self/pagemap"))) {
            assertThat(map.read(words, memory.address() / 4096 * Long.BYTES)).isEqualTo(words.capacity());
        }
        LongBuffer pages = words.flip().order(ByteOrder.nativeOrder()).asLongBuffer();
        return IntStream.range(0, pages.limit()).filter(i -> pages.get(i) < 0).count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1m", "2MB/H"})
    void theLimitOnASegmentIsQueriedAndHeld(String limit) {
        Gex.builder().set("max.segment.size", limit).run(2, client -> {
            assertThat(client.maxSegmentSize()).isEqualTo(1 << 20);
            assertThatThrownBy(() -> client.world().attach((1 << 20) + 1))
                    .hasMessageContainingAll("1048577", "1048576", "max.segment.size");
            assertThat(client.world().attach(1 << 20).size()).isEqualTo(1 << 20);
        });
    }

    @OnEveryTransport
    void anEndpointGetsOneSegmentAfterAnotherOfOursOrTheUsers(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            int size = 100_000;
            int ignore = client.endpoint().register(m -> {});
            for (int round = 0; round < 4; round++) {
                Memory users = Memory.allocate(size + 3).slice(3, size);
                Noise.write(7, users, 0, size);
                Segment mine = round % 2 == 0 ? client.createSegment(size) : client.createSegment(users);
                Noise.checkEqual(round % 2 == 0 ? new byte[size] : Noise.bytes(7, size), mine.memory());
                client.endpoint().bind(mine);
                world.publish(client.endpoint());

                long there = world.segmentOf(next).address();
                world.rma().put(next, there, Noise.of(round, size - 9), 0, size - 9);
                world.am().requestLong(next, ignore, Noise.of(round, 9), 0, 9, there + size - 9);
                world.quiesce();
                Noise.check(round, mine.memory(), 0, size - 9);
                Noise.check(round, mine.memory(), size - 9, 9);

                mine.destroy();
                client.pollUntil(() -> world.findSegment(next).isEmpty());
                assertBadState(() -> world.rma().putValue(next, there, 1, 8), "no segment");
                assertBadState(mine::destroy, "destroyed already");
                assertBadState(() -> client.endpoint().bind(mine), "destroyed");
                Noise.check(round % 2 == 0 ? 7 : round, users, 0, size - 9);
                world.barrier();
            }
        });
    }

    @OnEveryTransport
    void oneSegmentServesSeveralEndpointsUntilItIsDestroyed(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            int part = 100_000;
            List<Endpoint> all = List.of(client.endpoint(), client.createEndpoint(), client.createEndpoint());
            List<Peers> pairs = all.stream()
                    .map(endpoint -> client.endpoint().pair(endpoint.index()))
                    .toList();
            all.forEach(
                    endpoint -> endpoint.register(HandlerSpec.named("ignore").at(200), m -> {}));
            Memory source = Memory.allocate(part);
            for (int round = 0; round < 2; round++) {
                Segment mine =
                        round == 0 ? client.createSegment(3L * part) : client.createSegment(Memory.allocate(3L * part));
                all.get(1).bind(mine);
                all.get(2).bind(mine);
                world.publish(all.get(1), all.get(2));
                Optional<Memory> early = pairs.get(1).segmentOf(next).mapped();
                // Takes the descriptor of the first, which has been closed now that all know of it.
                client.createSegment(3L * part);
                all.get(0).bind(mine);
                world.publish(all.get(0));

                for (int i = 0; i < 3; i++) {
                    assertThat(all.get(i).segment()).containsSame(mine);
                    long there = pairs.get(i).segmentOf(next).address() + (long) i * part;
                    Noise.write(10 * round + i, source, 0, part);
                    pairs.get(i).rma().put(next, there, source, 0, part - 9);
                    pairs.get(i).am().requestLong(next, 200, source, part - 9, 9, there + part - 9);
                }
                world.quiesce();
                for (int i = 0; i < 3; i++) {
                    Noise.check(10 * round + i, mine.memory(), (long) i * part, part);
                    if (early.isPresent()) {
                        Noise.check(10 * round + i, early.get(), (long) i * part, part);
                    }
                }
                world.barrier();

                mine.destroy();
                assertThat(all).allMatch(endpoint -> endpoint.segment().isEmpty());
                client.pollUntil(() ->
                        pairs.stream().allMatch(pair -> pair.findSegment(next).isEmpty()));
                world.barrier();
            }
        });
    }

    @OnEveryTransport
    void aSegmentIsKnownOnlyWhereItHasBeenPublishedEvenAfterAFailedAttempt(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Team half = world.split(world.rank() / 2, 0).orElseThrow();
            Segment mine = client.createSegment(8);
            mine.memory().putLong(0, 100 + world.rank());
            client.endpoint().bind(mine);
            Endpoint gone = client.createEndpoint();
            gone.destroy();
            assertBadState(() -> world.publish(world.rank() == 2 ? gone : client.endpoint()), "rank 2", "destroyed");

            half.publish(client.endpoint());
            for (int rank = 0; rank < 3; rank++) {
                assertThat(world.findSegment(rank).isPresent()).isEqualTo(rank / 2 == world.rank() / 2);
            }
            // Takes the descriptor of the first, if that has been closed too early.
            client.createSegment(8);
            world.publish(client.endpoint());
            world.publish();
            for (int rank = 0; rank < 3; rank++) {
                assertThat(world.rma().getValue(rank, world.segmentOf(rank).address(), 8))
                        .isEqualTo(100 + rank);
            }
        });
    }

    @Test
    void onlyWritableNativeMemoryMakesASegmentAndAnEndpointHasOne() {
        Gex.run(1, client -> {
            assertBadArgument(() -> client.createSegment(0), "not 0");
            assertBadArgument(() -> client.createSegment(Memory.of(new byte[8])), "native");
            assertBadArgument(() -> client.createSegment(Memory.allocate(0)), "at least 1 byte");

            Segment segment = client.createSegment(8);
            client.endpoint().bind(segment);
            assertBadState(() -> client.endpoint().bind(segment), "has a segment already");
            assertBadState(() -> client.endpoint().bind(client.createSegment(8)), "has a segment already");
            Gex.run(1, stranger -> assertBadState(() -> stranger.endpoint().bind(segment), "another client's"));
        });
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "smp-tight"})
    void aSegmentAndATransferMayExceedFourGibibytes(String name) {
        long size = (4L << 30) + (1 << 20);
        Gex.run(1, client -> assumeTrue(client.maxSegmentSize() > 2 * size, "the host has too little memory"));
        boolean mapped = name.equals("smp");
        Transport.named(name).run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(world.rank() == 1 || mapped ? size : 8);
            long[] offsets = {0, (2L << 30) - 500, (4L << 30) - 500, size - 1000};
            long there = world.segmentOf(1).address();
            if (world.rank() == 0) {
                for (long offset : offsets) {
                    if (mapped) {
                        Noise.write(offset, mine.memory(), offset, 1000);
                    } else {
                        world.rma().put(1, there + offset, Noise.of(offset, 1000), 0, 1000);
                    }
                }
                world.rma().put(1, there, mine.memory(), 0, mapped ? size : 0);
                assertOutOfBounds(() -> world.rma().getValue(1, there + size, 1), size);
            }
            world.barrier();
            for (long offset : offsets) {
                Memory found = Memory.allocate(1000);
                world.rma().get(1, there + offset, found, 0, 1000);
                Noise.check(offset, found, 0, 1000);
            }
        });
    }
}
