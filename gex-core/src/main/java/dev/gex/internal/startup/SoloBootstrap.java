package dev.gex.internal.startup;

import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.List;

/** A job of one rank that no launcher started. Its own calls report its failures. */
public final class SoloBootstrap implements Bootstrap {
    @Override
    public int rank() {
        return 0;
    }

    @Override
    public int size() {
        return 1;
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
        return List.of(mine);
    }

    @Override
    public void reportTo(Failures failures) {}

    @Override
    public void exit(int status) {
        System.exit(status);
    }

    @Override
    public void abort(RuntimeException cause) {}

    @Override
    public void close() {}
}
