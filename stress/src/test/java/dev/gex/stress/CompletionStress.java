package dev.gex.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** A callback is given while the last operation ends. */
@JCStressTest
@Outcome(id = "1, 7", expect = ACCEPTABLE, desc = "It ran once, and saw the operation's data.")
@Outcome(expect = FORBIDDEN, desc = "It was lost, ran twice, or ran too early.")
@State
public class CompletionStress {
    private final Rendezvous start = new Rendezvous();
    private final ProgressEngine engine = ClientParts.engine();
    private final Completion event = new Completion(engine, "stress");
    private int data;
    private int seen;
    private int calls;

    public CompletionStress() {
        event.expect();
    }

    @Actor
    public void complete() {
        start.meet();
        data = 7;
        event.arrive(null);
        engine.poll();
    }

    @Actor
    public void listen() {
        start.meet();
        event.onCompletion(failure -> {
            calls++;
            seen = data;
        });
    }

    @Arbiter
    public void check(II_Result result) {
        result.r1 = event.isDone() ? calls : -1;
        result.r2 = seen;
    }
}
