package dev.gex.run.rank;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.run.protocol.Kind;
import dev.gex.run.protocol.Packet;
import dev.gex.run.protocol.Parts;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One client's use of the {@link Line}. Its monitor guards all that changes. */
final class Session implements Bootstrap {
    private final Line line;
    private final int number;
    private final List<Packet> badNews = new ArrayList<>();
    private final Parts counters = new Parts();
    private @Nullable Failures failures;
    private @Nullable List<byte[]> released;
    private boolean fencesOpen;

    Session(Line line, int number) {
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
        line.send(new Packet(Kind.GATHER, rank(), number, List.of(mine)));
        return awaitRelease(false);
    }

    @Override
    public void fence() {
        line.send(Packet.of(Kind.FENCE, rank(), number));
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
        line.send(Packet.of(Kind.ABORT, rank(), number, String.valueOf(cause.getMessage()), Traces.of(cause)));
    }

    @Override
    public boolean reportUnreachable(int peer, String reason) {
        line.send(Packet.of(Kind.UNREACHABLE, rank(), peer, reason));
        return true;
    }

    @Override
    public boolean expel(int peer, String reason) {
        line.send(Packet.of(Kind.EXPEL, rank(), peer, reason));
        return true;
    }

    @Override
    public void inquire(int peer, Duration timeout) {
        line.send(Packet.of(Kind.INQUIRE, rank(), peer, Long.toString(timeout.toNanos())));
    }

    @Override
    public Optional<String> consoleVariable(String name) {
        return Optional.ofNullable(line.program().console().get(name));
    }

    @Override
    public void onShutdown(Runnable farewell) {
        line.send(Packet.of(Kind.MAY_END_OPEN, rank(), number));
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
        line.send(counters.toPacket(Kind.CLOSE, rank(), number));
    }

    @Override
    public Runnable delayExit(Runnable wait) {
        return Bootstrap.super.delayExit(() -> {
            if (!line.hasCalledExit() && !line.hasThrown()) {
                wait.run();
            }
        });
    }

    synchronized void hear(Packet packet) {
        if (packet.kind() == Kind.RELEASE) {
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

    private void pass(Packet news) {
        if (failures == null) {
            return;
        }
        if (news.kind() == Kind.JOB_FAILED) {
            failures.jobFailed(new GexException(news.text(0)));
        } else if (news.kind() == Kind.EVICTED || lostRank(news) != rank()) {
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
        for (Packet news : badNews) {
            if (news.kind() == Kind.JOB_FAILED) {
                throw new GexException("rank %d: the job has ended: %s".formatted(rank(), news.text(0)));
            }
            if (!amongTheLiving) {
                throw new PeerFailedException(
                        lostRank(news), "rank %d: Gex.init: rank %s %s".formatted(rank(), news.text(0), news.text(1)));
            }
        }
    }

    private static int lostRank(Packet news) {
        return Integer.parseInt(news.text(0));
    }
}
