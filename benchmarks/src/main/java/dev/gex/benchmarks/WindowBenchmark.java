package dev.gex.benchmarks;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Windows: the three protocols against each other, and non-contiguous transfers against a transfer for each piece. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls each @Setup method first.
public class WindowBenchmark extends JobState {
    private static final int PIECES = 4096;
    private static final int IN_FLIGHT = 16;
    private static final int BLOCK = 1024;
    private static final Scale TWICE = Scale.ofDouble(2);

    private final Memory local = Memory.of(new double[PIECES]);
    private final Event[] events = new Event[IN_FLIGHT];

    /** A window with each protocol in turn. */
    @State(Scope.Thread)
    public static class OfProtocol {
        @Param
        public Protocol protocol = Protocol.REQUEST;

        private Window window;

        @Setup
        public void allocate() {
            window = WindowBenchmark.allocate(protocol);
        }
    }

    /** Every other double of a window, moved in each of the two ways. */
    @State(Scope.Thread)
    public static class Scattered {
        @Param({"false", "true"})
        public boolean perPiece;

        private Window window;
        private Shape shape;

        @Setup
        public void allocate() {
            Shape described = Shape.strided(Double.BYTES, PIECES, 2L * Double.BYTES, Double.BYTES);
            shape = perPiece ? described.perPiece() : described;
            window = WindowBenchmark.allocate(Protocol.REQUEST);
        }
    }

    @Benchmark
    public void put(OfProtocol state) {
        state.window.put(BenchmarkJob.PEER, 0, local, 0, Double.BYTES);
    }

    @Benchmark
    public long fetchAdd(OfProtocol state) {
        return state.window.fetchAddLong(BenchmarkJob.PEER, 0, 1);
    }

    /** Waits for each put's local completion in turn, and then fences once for all of them. */
    @Benchmark
    @OperationsPerInvocation(IN_FLIGHT)
    public void putThenWait(OfProtocol state) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            state.window
                    .putNb(BenchmarkJob.PEER, (long) i * BLOCK, local, 0, BLOCK)
                    .await();
        }
        state.window.fence(BenchmarkJob.PEER);
    }

    @Benchmark
    @OperationsPerInvocation(IN_FLIGHT)
    public void accumulateInFlight(OfProtocol state) {
        for (int i = 0; i < IN_FLIGHT; i++) {
            events[i] = state.window.accumulateNb(BenchmarkJob.PEER, (long) i * BLOCK, local, 0, BLOCK, TWICE);
        }
        Event.awaitAll(events);
        state.window.fence(BenchmarkJob.PEER);
    }

    @Benchmark
    public void stridedPut(Scattered state) {
        state.window.put(BenchmarkJob.PEER, 0, local, 0, state.shape);
    }

    @Benchmark
    public void stridedGet(Scattered state) {
        state.window.get(BenchmarkJob.PEER, 0, local, 0, state.shape);
    }

    @Benchmark
    public void stridedAccumulate(Scattered state) {
        state.window.accumulate(BenchmarkJob.PEER, 0, local, 0, state.shape, TWICE);
    }

    private static Window allocate(Protocol protocol) {
        BenchmarkJob.current().everywhere(job -> {
            Window.allocate(job.world(), 2L * PIECES * Double.BYTES, protocol);
            return () -> {};
        });
        List<Window> live = Windows.of(BenchmarkJob.current().world()).live();
        return live.get(live.size() - 1);
    }
}
