package dev.gex.benchmarks;

import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The state of a benchmark that uses the {@link BenchmarkJob}, which it ends with its trial. */
@State(Scope.Benchmark)
public abstract class JobState {
    @TearDown
    public void endJob() {
        BenchmarkJob.end();
    }
}
