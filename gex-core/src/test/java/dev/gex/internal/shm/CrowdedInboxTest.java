package dev.gex.internal.shm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.memory.Raw;
import dev.gex.scripted.TestThreads;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.spi.SharedMemory.Region;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rank 0's inbox among many neighbours, all driven in turn by one thread. The tests count, and time nothing. */
class CrowdedInboxTest {
    private static final int LARGE = Conduit.MAX_FRAME;

    private List<ShmConduit> conduits;
    private Inbox inbox;
    private int[] handled;
    private int[] wakeUps;

    private final FrameSink sink = (source, frame, length, owner) -> {
        assertThat(Raw.getLong(frame)).isEqualTo(source);
        handled[source]++;
    };

    @ParameterizedTest
    @ValueSource(ints = {2, 16, 72, 128})
    void aPollReadsTheRingsThatHaveTrafficAndMissesNoFrameOfTheOthers(int ranks) {
        form(ranks);
        for (int round = 1; round <= 3; round++) {
            for (int rank = 0; rank < ranks; rank++) {
                assertThat(send(rank, Lane.REQUEST, 8) && send(rank, Lane.REPLY, 8))
                        .isTrue();
            }
            poll();
            assertThat(IntStream.range(0, ranks).filter(rank -> rank != 1).map(rank -> handled[rank]))
                    .containsOnly(2 * round);
            assertThat(inbox.watchedRings()).isEqualTo(2 * ranks);
            TestThreads.await(() -> {
                int before = handled[1];
                send(1, Lane.REQUEST, 8);
                IntStream.range(0, 100).forEach(turn -> poll());
                assertThat(handled[1]).isEqualTo(before + 1);
                return inbox.watchedRings() <= 4;
            });
        }
    }

    @Test
    void aFrameWhoseSenderMissedTheMarkIsStillRead() {
        form(16);
        IntStream.range(0, 16).forEach(rank -> send(rank, Lane.REQUEST, 8));
        poll();
        review();
        review();
        // The ring is marked now. Its sender read the mark too soon, so it sets no summary bit for this frame.
        long summary = inbox.layout.summary(inbox.region.address());
        send(5, Lane.REQUEST, 8);
        assertThat(Bitmap.clear(summary, inbox.layout.sharedRing(5))).isTrue();
        review();
        assertThat(inbox.watchedRings()).isEqualTo(1);
        poll();
        assertThat(handled[5]).isEqualTo(2);
    }

    /** In each round the neighbours try in the same order, and each sends as much as it can. */
    @ParameterizedTest
    @ValueSource(ints = {2, 16, 72, 128})
    void inAnIncastOfLargeFramesNoNeighbourIsRefusedForMoreThanItsTurn(int ranks) {
        form(ranks);
        int[] refusals = new int[ranks];
        for (int round = 0; round < 3 * ranks; round++) {
            for (int rank = 1; rank < ranks; rank++) {
                refusals[rank]++;
                while (send(rank, Lane.REQUEST, LARGE)) {
                    refusals[rank] = 0;
                }
            }
            assertThat(Arrays.stream(refusals).max().orElseThrow()).isLessThanOrEqualTo(ranks / 7 + 1);
            poll();
        }
    }

    @Test
    void aFreedBufferWakesTheNeighbourThatItIsForAndNoOther() {
        form(16);
        fillBuffersFrom(1);
        poll();
        fillBuffersFrom(1);
        for (int rank = 2; rank < 16; rank++) {
            conduits.get(rank).askForRoom(0);
            conduits.get(rank).doorbell().arm();
        }
        assertThat(send(9, Lane.REQUEST, LARGE)).isFalse();
        poll();
        assertThat(IntStream.range(0, 16).filter(rank -> wakeUps[rank] > 0)).containsExactly(9);
        assertThat(send(9, Lane.REQUEST, LARGE)).isTrue();
    }

    @Test
    void neighboursThatNeverComeBackForTheirBuffersBlockNobody() {
        form(72);
        fillBuffersFrom(1);
        for (int rank = 2; rank < 72; rank++) {
            assertThat(send(rank, Lane.REQUEST, LARGE)).isFalse();
        }
        for (int frame = 0; frame < 100; frame++) {
            poll();
            assertThat(send(1, Lane.REQUEST, LARGE)).isTrue();
        }
        // Their reservations lapse, and all the buffers are in use again.
        TestThreads.await(() -> {
            poll();
            return fillBuffersFrom(1) == FrameBuffers.MOST;
        });
    }

    private void form(int ranks) {
        JvmMemory memory = new JvmMemory();
        InboxLayout layout = InboxLayout.of(ranks, 2, 0);
        // The others' inboxes need only their doorbells.
        List<Region> regions = IntStream.range(0, ranks)
                .mapToObj(rank -> memory.create(rank == 0 ? layout.size() : layout.collectiveArea(0), true))
                .toList();
        int[] all = IntStream.range(0, ranks).toArray();
        conduits = IntStream.of(all)
                .mapToObj(rank -> new ShmConduit(layout, memory, all, rank, regions))
                .toList();
        inbox = conduits.get(0).inbox();
        handled = new int[ranks];
        wakeUps = new int[ranks];
        IntStream.of(all).forEach(rank -> conduits.get(rank).doorbell().listen(() -> wakeUps[rank]++));
    }

    private int fillBuffersFrom(int rank) {
        int sent = 0;
        while (send(rank, Lane.REQUEST, LARGE)) {
            sent++;
        }
        return sent;
    }

    private boolean send(int rank, Lane lane, int length) {
        PeerSender sender = conduits.get(rank).sharedSender(0, lane);
        long frame = sender.claim(length);
        if (frame != Conduit.FULL) {
            Raw.putLong(frame, rank);
            sender.commit(length);
        }
        return frame != Conduit.FULL;
    }

    private void poll() {
        if (inbox.hasArrivals()) {
            inbox.poll(sink, sink);
        }
    }

    private void review() {
        inbox.review(System.nanoTime() + 1_000_000_000);
    }
}
