package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE_INTERESTING;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.Team;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** What blocking puts and gets on a mapped segment promise. */
public final class RmaOrderStress {
    /** Far more than are in use at once. */
    private static final int LINES = 1 << 16;

    private static final Team WORLD = Gex.init("STRESS").world();
    private static final Memory SEGMENT = WORLD.attach(64L * LINES).memory();
    private static final Rma RMA = WORLD.rma();
    private static final Memory ONE = Memory.of(new long[] {1});
    private static final AtomicInteger NEXT_LINE = new AtomicInteger();

    private static long freshWord() {
        long offset = 64L * (NEXT_LINE.getAndIncrement() & (LINES - 1));
        SEGMENT.putLong(offset, 0);
        return SEGMENT.address() + offset;
    }

    private RmaOrderStress() {}

    @JCStressTest
    @Outcome(
            id = {"0, 1", "1, 0", "1, 1"},
            expect = ACCEPTABLE,
            desc = "At least one get saw the other put.")
    @Outcome(id = "0, 0", expect = ACCEPTABLE_INTERESTING, desc = "A get overtook the put before it.")
    @Outcome(expect = FORBIDDEN, desc = "A value that nobody put.")
    @State
    public static class AGetMayOvertakeAPut {
        private final Rendezvous start = new Rendezvous();
        private final long x = freshWord();
        private final long y = freshWord();

        @Actor
        public void first(JJ_Result result) {
            start.meet();
            RMA.putValue(0, x, 1, 8);
            result.r1 = RMA.getValue(0, y, 8);
        }

        @Actor
        public void second(JJ_Result result) {
            start.meet();
            RMA.putValue(0, y, 1, 8);
            result.r2 = RMA.getValue(0, x, 8);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"0, 1", "1, 0", "1, 1"},
            expect = ACCEPTABLE,
            desc = "At least one get saw the other put.")
    @Outcome(expect = FORBIDDEN, desc = "A get overtook the put before the fence.")
    @State
    public static class AFenceForbidsThat {
        private final Rendezvous start = new Rendezvous();
        private final long x = freshWord();
        private final long y = freshWord();

        @Actor
        public void first(JJ_Result result) {
            start.meet();
            RMA.putValue(0, x, 1, 8);
            RMA.fence();
            result.r1 = RMA.getValue(0, y, 8);
        }

        @Actor
        public void second(JJ_Result result) {
            start.meet();
            RMA.putValue(0, y, 1, 8);
            RMA.fence();
            result.r2 = RMA.getValue(0, x, 8);
        }
    }

    @JCStressTest
    @Outcome(
            id = {"0, 0", "0, 1", "1, 1"},
            expect = ACCEPTABLE,
            desc = "The flag is not ahead of the data.")
    @Outcome(expect = FORBIDDEN, desc = "The flag was seen before the data.")
    @State
    public static class PutsAreSeenInOrder {
        private final Rendezvous start = new Rendezvous();
        private final long x = freshWord();
        private final long y = freshWord();

        @Actor
        public void write() {
            start.meet();
            RMA.put(0, x, ONE, 0, 8);
            RMA.put(0, y, ONE, 0, 8);
        }

        @Actor
        public void read(JJ_Result result) {
            start.meet();
            result.r1 = RMA.getValue(0, y, 8);
            result.r2 = RMA.getValue(0, x, 8);
        }
    }
}
