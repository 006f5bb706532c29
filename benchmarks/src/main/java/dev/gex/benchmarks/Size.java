package dev.gex.benchmarks;

import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The sweep of transfer sizes, from 8 B to 16 MiB. */
@State(Scope.Benchmark)
public class Size {
    @Param({"8", "64", "512", "4096", "65536", "524288", "4194304", "16777216"})
    public int bytes;
}
