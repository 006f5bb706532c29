package dev.gex.scripted;

import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.List;

/** The launcher of a job of one rank, for a test that builds parts of a client by hand. */
public final class LoneRank implements Bootstrap {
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
        throw new UnsupportedOperationException();
    }

    @Override
    public void abort(RuntimeException cause) {}

    @Override
    public void close() {}
}
