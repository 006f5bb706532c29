package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.spi.Lane;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A thread leaves a frame to the router's holder. The network is full, so a frame that is accepted is queued. */
public final class HandoffStress {
    private static final Span BYTES = Span.of(Memory.allocate(Long.BYTES));

    private static boolean handOff(FrameRouter router) {
        return router.handOff(new CopiedFrame(router, 1, Lane.REQUEST, BYTES, null, 0));
    }

    private HandoffStress() {}

    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "One of the two sent it.")
    @Outcome(expect = FORBIDDEN, desc = "Each left it to the other.")
    @State
    public static class NoFrameIsStranded {
        private final Rendezvous start = new Rendezvous();
        private final ProgressEngine engine = ClientParts.engine();
        private final FrameRouter router = ClientParts.router(engine);

        @Actor
        public void hold() {
            start.meet();
            router.lock();
            router.unlock();
        }

        @Actor
        public void send(ZZ_Result result) {
            start.meet();
            result.r1 = handOff(router);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = !router.pending().isIdle();
        }
    }

    @JCStressTest
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "It was accepted in time for the close to wait for it.")
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "It was refused.")
    @Outcome(expect = FORBIDDEN, desc = "Its sender was told otherwise.")
    @State
    public static class CloseSeesWhatItAccepts {
        private final Rendezvous start = new Rendezvous();
        private final ProgressEngine engine = ClientParts.engine();
        private final FrameRouter router = ClientParts.router(engine);

        @Actor
        public void close(ZZ_Result result) {
            start.meet();
            engine.state().beginClosing();
            router.locked(() -> {
                router.endHandoffs();
                result.r2 = !router.pending().isIdle();
            });
        }

        @Actor
        public void send(ZZ_Result result) {
            start.meet();
            result.r1 = handOff(router);
        }
    }
}
