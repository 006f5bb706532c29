package dev.gex.benchmarks;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import java.util.function.BooleanSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Active Messages, doing the same work as GASNet's {@code testam}: each reply carries its request's payload back. */
@State(Scope.Benchmark)
public class AmBenchmark extends JobState {
    private static final int PONG = 200;
    private static final int PING = 201;
    private static final int ECHO = 202;
    private static final int ECHO_LONG = 203;
    private static final int COUNT = 204;
    private static final int TELL = 205;
    private static final int FLOOD = 100_000;

    // Handlers are registered once for the process, while JMH makes a state for each trial.
    private static boolean registered;
    private static long answers;
    private static long counted;
    private static long reportAt = -1;

    private final BenchmarkJob job = BenchmarkJob.current();
    private final Client client = job.client();
    private final ActiveMessages am = job.world().am();
    private final Memory source = job.segment().memory();
    private final long there = job.world().segmentOf(BenchmarkJob.PEER).address() + BenchmarkJob.MAX_SIZE;
    private long asked;

    @SuppressWarnings("UnnecessaryLambda") // Made once, so that a wait allocates nothing.
    private final BooleanSupplier answered = () -> answers == asked;

    /** The payload of a Medium. */
    @State(Scope.Benchmark)
    public static class MediumSize {
        @Param({"8", "64", "512", "4096", "32768", "64000"})
        public int bytes;
    }

    @Setup
    public void register() {
        asked = answers;
        if (!registered) {
            job.everywhere(AmBenchmark::register);
        }
    }

    @Benchmark
    public void shortRoundTrip() {
        am.requestShort(BenchmarkJob.PEER, PING);
        awaitAnswer();
    }

    /** The clock stops only when the peer has handled every message. */
    @Benchmark
    @OperationsPerInvocation(FLOOD)
    public void shortFlood() {
        am.requestShort(BenchmarkJob.PEER, TELL, FLOOD);
        awaitAnswer();
        for (int i = 0; i < FLOOD; i++) {
            am.requestShort(BenchmarkJob.PEER, COUNT);
        }
        awaitAnswer();
    }

    @Benchmark
    public void mediumRoundTrip(MediumSize size) {
        am.requestMedium(BenchmarkJob.PEER, ECHO, source, 0, size.bytes);
        awaitAnswer();
    }

    @Benchmark
    public void longRoundTrip(Size size) {
        am.requestLong(BenchmarkJob.PEER, ECHO_LONG, source, 0, size.bytes, there);
        awaitAnswer();
    }

    private void awaitAnswer() {
        asked++;
        client.pollUntil(answered);
    }

    private static Runnable register(BenchmarkJob job) {
        registered = true;
        Endpoint endpoint = job.client().endpoint();
        long back = job.world().segmentOf(0).address() + BenchmarkJob.MAX_SIZE;
        endpoint.register(HandlerSpec.named("pong").at(PONG), m -> answers++);
        endpoint.register(HandlerSpec.named("ping").at(PING), m -> m.replyShort(PONG));
        endpoint.register(
                HandlerSpec.named("echo").at(ECHO),
                m -> m.replyMedium(PONG, m.payload(), 0, m.payload().size()));
        endpoint.register(
                HandlerSpec.named("echo long").at(ECHO_LONG),
                m -> m.replyLong(PONG, m.payload(), 0, m.payload().size(), back));
        endpoint.register(HandlerSpec.named("tell").at(TELL), m -> {
            reportAt = counted + m.arg(0);
            m.replyShort(PONG);
        });
        endpoint.register(HandlerSpec.named("count").at(COUNT), m -> {
            if (++counted == reportAt) {
                m.replyShort(PONG);
            }
        });
        return () -> {};
    }
}
