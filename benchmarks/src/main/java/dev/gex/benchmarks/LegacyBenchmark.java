package dev.gex.benchmarks;

import static dev.gex.legacy.Gasnet.GASNET_BLOCKUNTIL;
import static dev.gex.legacy.Gasnet.gasnet_AMReplyShort0;
import static dev.gex.legacy.Gasnet.gasnet_AMRequestShort0;
import static dev.gex.legacy.Gasnet.gasnet_get;
import static dev.gex.legacy.Gasnet.gasnet_put;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.legacy.gasnet_handlerentry_t;
import java.lang.reflect.Field;
import java.util.function.BooleanSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Calls through the GASNet-1 API, each beside the same call on the core. The difference is the facade's cost. */
@State(Scope.Benchmark)
public class LegacyBenchmark extends JobState {
    private static final int PONG = 220;
    private static final int PING = 221;
    private static final int LEGACY_PONG = 222;
    private static final int LEGACY_PING = 223;

    private static boolean registered;
    private static long answers;

    private final BenchmarkJob job = BenchmarkJob.current();
    private final Client client = job.client();
    private final Rma rma = job.world().rma();
    private final ActiveMessages am = job.world().am();
    private final Memory local = job.segment().memory();
    private final long there = job.world().segmentOf(BenchmarkJob.PEER).address();
    private long asked;

    @SuppressWarnings("UnnecessaryLambda") // Made once, so that a wait allocates nothing.
    private final BooleanSupplier answered = () -> answers == asked;

    @Setup
    public void register() {
        asked = answers;
        if (!registered) {
            job.everywhere(each -> {
                registered = true;
                Endpoint endpoint = each.client().endpoint();
                endpoint.register(HandlerSpec.named("pong").at(PONG), m -> answers++);
                endpoint.register(HandlerSpec.named("ping").at(PING), m -> m.replyShort(PONG));
                registerRow(endpoint, new gasnet_handlerentry_t(LEGACY_PONG, token -> answers++));
                registerRow(
                        endpoint,
                        new gasnet_handlerentry_t(LEGACY_PING, token -> gasnet_AMReplyShort0(token, LEGACY_PONG)));
                return () -> {};
            });
        }
    }

    @Benchmark
    public void putCore() {
        rma.put(BenchmarkJob.PEER, there, local, 0, Long.BYTES);
    }

    @Benchmark
    public void putLegacy() {
        gasnet_put(BenchmarkJob.PEER, there, local, 0, Long.BYTES);
    }

    @Benchmark
    public void getCore() {
        rma.get(BenchmarkJob.PEER, there, local, 0, Long.BYTES);
    }

    @Benchmark
    public void getLegacy() {
        gasnet_get(local, 0, BenchmarkJob.PEER, there, Long.BYTES);
    }

    @Benchmark
    public void roundTripCore() {
        am.requestShort(BenchmarkJob.PEER, PING);
        asked++;
        client.pollUntil(answered);
    }

    @Benchmark
    public void roundTripLegacy() {
        gasnet_AMRequestShort0(BenchmarkJob.PEER, LEGACY_PING);
        asked++;
        GASNET_BLOCKUNTIL(answered);
    }

    /**
     * A round trip to the same rank has all of the software overhead, without the noise of communication between cores.
     */
    @Benchmark
    public void selfTripCore() {
        am.requestShort(0, PING);
        asked++;
        client.pollUntil(answered);
    }

    @Benchmark
    public void selfTripLegacy() {
        gasnet_AMRequestShort0(0, LEGACY_PING);
        asked++;
        GASNET_BLOCKUNTIL(answered);
    }

    /**
     * Registers a GASNet-1 handler as {@code gasnet_attach} would. That call is not available, because the job was
     * started through the core API.
     */
    private static void registerRow(Endpoint endpoint, gasnet_handlerentry_t row) {
        try {
            Field dispatcher = gasnet_handlerentry_t.class.getDeclaredField("dispatcher");
            dispatcher.setAccessible(true);
            endpoint.register(HandlerSpec.named("row").at(row.index), (Handler) dispatcher.get(row));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("gasnet_handlerentry_t.dispatcher", e);
        }
    }
}
