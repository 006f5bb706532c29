package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.internal.wire.SendContexts;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** Two threads want a context, just after the owner of the first has ended. */
@JCStressTest
@Outcome(
        id = {"0, 1", "1, 0"},
        expect = ACCEPTABLE,
        desc = "One inherits it, and the other gets a new one.")
@Outcome(expect = FORBIDDEN, desc = "Both have the same, or it was not reused.")
@State
public class SendContextsStress {
    private final Rendezvous start = new Rendezvous();

    /** An actor that had already ended would rightly lose its context to the other. */
    private final Rendezvous end = new Rendezvous();

    private final SendContexts contexts =
            ClientParts.router(ClientParts.engine()).contexts();

    public SendContextsStress() {
        Thread owner = new Thread(contexts::acquire);
        owner.start();
        while (owner.isAlive()) {
            LockSupport.parkNanos(1);
        }
    }

    @Actor
    public void first(II_Result result) {
        start.meet();
        result.r1 = contexts.acquire().index();
        end.meet();
    }

    @Actor
    public void second(II_Result result) {
        start.meet();
        result.r2 = contexts.acquire().index();
        end.meet();
    }
}
