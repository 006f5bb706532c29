package dev.gex.benchmarks;

import dev.gex.Memory;
import java.nio.DoubleBuffer;
import java.util.Arrays;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The loop {@code a[i] = b[i] + 3 * c[i]} on a segment, for each element. */
@State(Scope.Benchmark)
@OperationsPerInvocation(MemoryBenchmark.LENGTH)
public class MemoryBenchmark extends JobState {
    static final int LENGTH = 4096;

    private final Memory[] memories = new Memory[3];
    private final DoubleBuffer[] buffers = new DoubleBuffer[3];

    public MemoryBenchmark() {
        int bytes = LENGTH * Double.BYTES;
        Arrays.setAll(memories, i -> BenchmarkJob.current().segment().memory().slice(i * (bytes + 320L), bytes));
        Arrays.setAll(buffers, i -> memories[i].asByteBuffer(0, bytes).asDoubleBuffer());
    }

    @Benchmark
    public void throughMemory() {
        Memory a = memories[0];
        Memory b = memories[1];
        Memory c = memories[2];
        for (int i = 0; i < LENGTH; i++) {
            a.putDouble(8L * i, b.getDouble(8L * i) + 3 * c.getDouble(8L * i));
        }
    }

    @Benchmark
    public void throughDoubleBuffer() {
        DoubleBuffer a = buffers[0];
        DoubleBuffer b = buffers[1];
        DoubleBuffer c = buffers[2];
        for (int i = 0; i < LENGTH; i++) {
            a.put(i, b.get(i) + 3 * c.get(i));
        }
    }
}
