package dev.gex.internal.inbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory.Region;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Three neighbours' conduits, driven in turn by one thread. */
class InboxConduitTest {
    private static final int[] RANKS = {0, 1, 2};
    private static final InboxLayout LAYOUT = InboxLayout.of(RANKS.length, 8192);

    private final List<Region> regions = Stream.generate(() -> new JvmMemory().create(LAYOUT.size(), true))
            .limit(RANKS.length)
            .toList();
    private final List<InboxConduit> conduits = IntStream.of(RANKS)
            .mapToObj(rank -> new InboxConduit(LAYOUT, RANKS, rank, regions))
            .toList();
    private final Map<Route, Queue<Frame>> model = new HashMap<>();
    private long serial;

    private record Route(int from, int to, Lane lane) {}

    /** Its words count up from {@code first}. */
    private record Frame(long first, int length) {}

    @Test
    void framesOfOneLaneComeWholeAndInOrderByHatchRingAndBuffer() {
        Random random = new Random(1);
        int byHatch = 0;
        for (int step = 0; step < 100_000; step++) {
            Route route = new Route(random.nextInt(3), random.nextInt(3), Lane.values()[random.nextInt(2)]);
            InboxConduit target = conduits.get(route.to());
            switch (random.nextInt(6)) {
                case 0, 1 -> byHatch += sendByHatch(route) ? 1 : 0;
                case 2 -> send(route, 8 * (1 + random.nextInt(random.nextBoolean() ? 10 : 400)), random.nextInt(3));
                case 3 -> poll(route.to());
                case 4 -> target.poll(route.lane(), sink(route.to(), route.lane()));
                default -> target.useLull();
            }
        }
        for (int rank : RANKS) {
            poll(rank);
        }
        assertThat(model.values()).allMatch(Queue::isEmpty);
        assertThat(byHatch).isGreaterThan(5_000);
    }

    @Test
    void aFrameInTheHatchKeepsItsPlaceInARunOfSmallFrames() {
        Route there = new Route(0, 1, Lane.REQUEST);
        for (int before = 0; before < 80; before++) {
            for (int i = 0; i < 80; i++) {
                if (i == before) {
                    assertThat(sendByHatch(there)).isTrue();
                } else {
                    send(there, 16, 0);
                }
            }
            poll(1);
            assertThat(model.get(there)).isEmpty();
            assertThat(sendByHatch(new Route(1, 0, Lane.REPLY))).isTrue();
            poll(0);
        }
    }

    @Test
    void aFloodThatNeverEndsDoesNotHoldAPoll() {
        Route there = new Route(0, 1, Lane.REQUEST);
        for (int i = 0; i < 50; i++) {
            send(there, 16, 0);
        }
        int frames = conduits.get(1).poll(Lane.REQUEST, (source, frame, length, owner) -> {
            sink(1, Lane.REQUEST).onFrame(source, frame, length, owner);
            send(there, 16, 0);
        });
        assertThat(frames).isEqualTo(128);
        assertThat(model.get(there)).hasSize(50);
    }

    @Test
    void theHatchOpensAgainAfterTwoFramesHaveCrossed() {
        Route there = new Route(0, 1, Lane.REQUEST);
        Route back = new Route(1, 0, Lane.REQUEST);
        assertThat(sendByHatch(there) && sendByHatch(back)).isTrue();
        poll(0);
        poll(1);

        assertThat(sendByHatch(there)).isFalse();
        assertThat(sendByHatch(back)).isTrue();
        assertThat(sendByHatch(there)).isTrue();
    }

    @Test
    void aFrameFromTheHatchStaysWholeAfterItsReplyHasFreedItsPlace() {
        sendByHatch(new Route(0, 1, Lane.REQUEST));
        conduits.get(1).poll(Lane.REQUEST, (source, frame, length, owner) -> {
            if (serial == 1) {
                assertThat(sendByHatch(new Route(1, 0, Lane.REPLY))).isTrue();
                assertThat(sendByHatch(new Route(0, 1, Lane.REQUEST))).isTrue();
            }
            sink(1, Lane.REQUEST).onFrame(source, frame, length, owner);
        });
        assertThat(model.get(new Route(0, 1, Lane.REQUEST))).isEmpty();
    }

    private boolean sendByHatch(Route route) {
        RingWriter ring = conduits.get(route.from()).ringTo(route.to(), route.lane());
        FastBox hatch = conduits.get(route.from()).hatchTo(route.to());
        long address = hatch.claim();
        if (address != 0) {
            fill(route, address, FastBox.FRAME);
            hatch.commit(route.lane(), ring);
        }
        return address != 0;
    }

    private void send(Route route, int length, int unusedWords) {
        InboxConduit conduit = conduits.get(route.from());
        long address = conduit.claim(route.to(), route.lane(), length + 8 * unusedWords);
        if (address != Conduit.FULL) {
            fill(route, address, length);
            conduit.commit(length);
        }
    }

    private void fill(Route route, long address, int length) {
        Frame frame = new Frame(++serial << 16, length);
        for (int at = 0; at < length; at += 8) {
            Raw.putLong(address + at, frame.first() + at);
        }
        model.computeIfAbsent(route, key -> new ArrayDeque<>()).add(frame);
    }

    private void poll(int rank) {
        conduits.get(rank).poll(sink(rank, Lane.REPLY), sink(rank, Lane.REQUEST));
    }

    private FrameSink sink(int rank, Lane lane) {
        return (source, address, length, owner) -> {
            Frame due = model.get(new Route(source, rank, lane)).remove();
            int whole = 0;
            while (whole < length && Raw.getLong(address + whole) == due.first() + whole) {
                whole += 8;
            }
            assertThat(new int[] {length, whole}).containsOnly(due.length());
        };
    }
}
