package dev.gex.internal.progress;

import static dev.gex.stress.model.Interleavings.check;
import static dev.gex.stress.model.Interleavings.require;
import static dev.gex.stress.model.Interleavings.together;

import dev.gex.internal.startup.SoloBootstrap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("model")
class CompletionTest {
    @Test
    void aCallbackThatIsGivenWhileTheOperationEndsRunsOnceAndAfterIt() {
        check(300, () -> {
            ProgressEngine engine = new ProgressEngine(new ClientState(new SoloBootstrap()), new CpuShare(1, 1), false);
            Completion event = new Completion(engine, "event");
            event.expect();
            AtomicInteger data = new AtomicInteger();
            AtomicInteger sum = new AtomicInteger();
            Runnable listen = () -> event.onCompletion(failure -> sum.addAndGet(1 + data.get()));
            together(listen, listen, () -> {
                data.set(10);
                event.arrive(null);
                engine.poll();
            });
            engine.poll();
            require(event.isDone() && sum.get() == 22, "a callback was lost, ran twice or ran too early");
        });
    }

    @Test
    void aCallbackThatIsGivenWhileTheEarlierOnesAreTakenIsNotLost() {
        ProgressEngine engine = new ProgressEngine(new ClientState(new SoloBootstrap()), new CpuShare(1, 1), false);
        check(200, () -> {
            Completion event = new Completion(engine, "event");
            event.expect();
            AtomicInteger ran = new AtomicInteger();
            Runnable listen = () -> event.onCompletion(failure -> ran.incrementAndGet());
            together(listen, event::runCallbacks);
            require(ran.get() == 1, "the callback was lost or ran twice");
        });
    }
}
