package dev.gex.run.rank;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.run.protocol.ControlKind;
import dev.gex.run.protocol.ControlPacket;
import dev.gex.run.protocol.ControlParts;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One client's use of the {@link LauncherConnection}. Its monitor guards all that changes. */
final class GexrunSession implements Bootstrap {
    private final LauncherConnection line;
    private final int number;
    private final List<ControlPacket> badNews = new ArrayList<>();
    private final ControlParts counters = new ControlParts();
    private @Nullable Failures failures;
    private @Nullable List<byte[]> released;
    private boolean fencesOpen;

    GexrunSession(LauncherConnection line, int number) {
        this.line = line;
        this.number = number;
    }

    @Override
    public int rank() {
        return line.rank();
    }

    @Override
    public int size() {
        return line.size();
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
        line.send(new ControlPacket(ControlKind.GATHER, rank(), number, List.of(mine)));
        return awaitRelease(false);
    }

    @Override
    public void fence() {
        line.send(ControlPacket.of(ControlKind.FENCE, rank(), number));
        awaitRelease(true);
    }

    @Override
    public synchronized void reportTo(Failures failures) {
        this.failures = failures;
        badNews.forEach(this::pass);
    }

    @Override
    public void exit(int status) {
        line.exit(status);
    }

    @Override
    public void abort(RuntimeException cause) {
        line.send(ControlPacket.of(
                ControlKind.ABORT, rank(), number, String.valueOf(cause.getMessage()), Traces.of(cause)));
    }

    @Override
    public boolean reportUnreachable(int peer, String reason) {
        line.send(ControlPacket.of(ControlKind.UNREACHABLE, rank(), peer, reason));
        return true;
    }

    @Override
    public boolean expel(int peer, String reason) {
        line.send(ControlPacket.of(ControlKind.EXPEL, rank(), peer, reason));
        return true;
    }

    @Override
    public boolean reportStopped(int peer, String reason) {
        line.send(ControlPacket.of(ControlKind.STOPPED, rank(), peer, reason));
        return true;
    }

    @Override
    public Optional<String> consoleVariable(String name) {
        return Optional.ofNullable(line.program().console().get(name));
    }

    @Override
    public void onShutdown(Runnable farewell) {
        line.send(ControlPacket.of(ControlKind.MAY_END_OPEN, rank(), number));
        Bootstrap.super.onShutdown(() -> {
            if (!line.hasCalledExit()) {
                farewell.run();
            }
        });
    }

    @Override
    public void report(Map<String, Long> values) {
        values.forEach((name, value) -> counters.text(name).number(value));
    }

    @Override
    public void close() {
        openFences();
        line.forget(number);
        line.send(counters.toPacket(ControlKind.CLOSE, rank(), number));
    }

    @Override
    public Runnable delayExit(Runnable wait) {
        return Bootstrap.super.delayExit(() -> {
            if (!line.hasCalledExit() && !line.hasThrown()) {
                wait.run();
            }
        });
    }

    synchronized void hear(ControlPacket packet) {
        if (packet.kind() == ControlKind.RELEASE) {
            released = packet.parts();
        } else {
            badNews.add(packet);
            pass(packet);
        }
        notifyAll();
    }

    void jobExiting(int status) {
        Failures listener;
        synchronized (this) {
            listener = failures;
        }
        if (listener != null) {
            listener.jobExiting(status);
        }
    }

    /** Lets this rank close its client, as in a shutdown hook, although the other ranks may never do so. */
    synchronized void openFences() {
        fencesOpen = true;
        notifyAll();
    }

    private void pass(ControlPacket news) {
        if (failures == null) {
            return;
        }
        if (news.kind() == ControlKind.JOB_FAILED) {
            failures.jobFailed(new GexException(news.text(0)));
        } else if (news.kind() == ControlKind.EVICTED || lostRank(news) != rank()) {
            failures.peerFailed(lostRank(news), news.text(1));
        }
    }

    /** Leaving early would put this rank out of step with the others, so an interrupt is kept for later. */
    private synchronized List<byte[]> awaitRelease(boolean amongTheLiving) {
        boolean interrupted = false;
        try {
            while (released == null) {
                if (amongTheLiving && fencesOpen) {
                    return List.of();
                }
                throwBadNews(amongTheLiving);
                try {
                    wait();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
            List<byte[]> result = released;
            released = null;
            return result;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void throwBadNews(boolean amongTheLiving) {
        for (ControlPacket news : badNews) {
            if (news.kind() == ControlKind.JOB_FAILED) {
                throw new GexException("rank %d: the job has ended: %s".formatted(rank(), news.text(0)));
            }
            if (!amongTheLiving) {
                throw new PeerFailedException(
                        lostRank(news), "rank %d: Gex.init: rank %s %s".formatted(rank(), news.text(0), news.text(1)));
            }
        }
    }

    private static int lostRank(ControlPacket news) {
        return Integer.parseInt(news.text(0));
    }
}
