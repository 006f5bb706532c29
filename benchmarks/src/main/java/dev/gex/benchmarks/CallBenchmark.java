package dev.gex.benchmarks;

import dev.gex.runtime.Codec;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** A remote call with 64 bytes each way, whose function runs where it arrives. */
@State(Scope.Benchmark)
public class CallBenchmark extends JobState {
    private static final Codec<byte[]> BYTES = Codec.of(byte[].class);

    private final byte[] argument = new byte[64];
    private final RemoteFunction<byte[], byte[]> echo;

    public CallBenchmark() {
        BenchmarkJob job = BenchmarkJob.current();
        job.everywhere(each -> {
            callsOf(each).register("echo", BYTES, BYTES, (caller, bytes) -> bytes);
            return () -> {};
        });
        echo = callsOf(job).function("echo", BYTES, BYTES);
    }

    @Benchmark
    public byte[] roundTrip() {
        return echo.call(BenchmarkJob.PEER, argument).join();
    }

    private static RemoteCalls callsOf(BenchmarkJob job) {
        return job.world().attachment(RemoteCalls.class, RemoteCalls::create);
    }
}
