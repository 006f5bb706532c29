package dev.gex.conduit.udp;

import dev.gex.spi.Failures;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

final class RecordedFailures implements Failures {
    final List<String> reports = new CopyOnWriteArrayList<>();

    @Override
    public void peerFailed(int rank, String reason) {
        reports.add("rank " + rank + " " + reason);
    }

    @Override
    public void jobFailed(RuntimeException cause) {
        reports.add(cause.toString());
    }
}
