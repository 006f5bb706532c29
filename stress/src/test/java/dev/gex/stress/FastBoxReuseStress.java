package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.shm.FastBox;
import dev.gex.internal.shm.Ring;
import dev.gex.internal.shm.RingWriter;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** One thread takes a frame while another of the same side sends, which may tell the far side to write its next. */
@JCStressTest
@Outcome(id = "7, 0", expect = ACCEPTABLE, desc = "The far side found its half full.")
@Outcome(id = "7, 1", expect = ACCEPTABLE, desc = "It wrote again once the frame had been copied out.")
@Outcome(expect = FORBIDDEN, desc = "A frame was overwritten before it had been taken.")
@State
public class FastBoxReuseStress {
    private final Rendezvous start = new Rendezvous();
    private final Memory memory = Memory.allocate(3 * FastBox.HALF);
    private final long line = memory.address();
    private final long tray = line + 2 * FastBox.HALF;
    private final FastBox near = new FastBox(line, line + FastBox.HALF);
    private final FastBox far = new FastBox(line + FastBox.HALF, line);

    /** A box reads only the ring's position. */
    private final RingWriter ring = new RingWriter(0, Ring.MIN_CAPACITY);

    public FastBoxReuseStress() {
        Raw.putLong(far.claim() + 2 * Long.BYTES, 7);
        far.commit(FastBox.FRAME, ring);
    }

    @Actor
    public void take(JJ_Result result) {
        start.meet();
        near.take(tray);
        result.r1 = Raw.getLong(tray + 2 * Long.BYTES);
    }

    @Actor
    public void sendAndReuse(JJ_Result result) {
        start.meet();
        near.claim();
        near.commit(Long.BYTES, ring);
        long frame = far.claim();
        if (frame != 0) {
            Raw.putLong(frame + 2 * Long.BYTES, 8);
        }
        result.r2 = frame == 0 ? 0 : 1;
    }
}
