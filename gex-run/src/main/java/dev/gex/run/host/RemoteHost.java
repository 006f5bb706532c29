package dev.gex.run.host;

import dev.gex.run.protocol.Channel;
import dev.gex.run.protocol.Daemons;
import dev.gex.run.protocol.Kind;
import dev.gex.run.protocol.Packet;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.charset.Charset;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs ranks on another host, through an {@link Agent}. Every packet travels over the remote shell's own standard input
 * and output, so the launcher opens no port to the network and needs no address that the host can reach.
 */
public final class RemoteHost implements Host {
    private static final int GREETING_SECONDS = 60;
    private static final int FAREWELL_MILLIS = 500;

    private final String name;
    private final Launch launch;
    private final RemoteShell shell;
    private final Outbox outbox = new Outbox();
    private final CountDownLatch greeted = new CountDownLatch(1);
    private final BitSet ended = new BitSet();
    private final BitSet drained = new BitSet();

    /** What the remote shell printed before the agent answered: the explanation, if it never does. */
    private final Queue<String> complaints = new ConcurrentLinkedQueue<>();

    private volatile @Nullable Process process;

    public RemoteHost(String name, Launch launch, RemoteShell shell) {
        this.name = name;
        this.launch = launch;
        this.shell = shell;
        outbox.add(launch.toPacket());
    }

    @Override
    public Launch launch() {
        return launch;
    }

    @Override
    public String nameOf(int rank) {
        return "rank " + rank + " on " + name;
    }

    @Override
    public boolean sharesInput() {
        return false;
    }

    @Override
    public void start(Consumer<Packet> launcher) {
        try {
            Process started = new ProcessBuilder(shell.commandFor(name)).start();
            process = started;
            Daemons.start("gexrun-host-" + name, () -> serve(started, launcher));
            Daemons.start("gexrun-patience-" + name, this::awaitGreeting);
        } catch (IOException e) {
            reportLost(launcher, e.getMessage());
        }
    }

    @Override
    public void send(Packet packet) {
        if (packet.kind() == Kind.TERMINATE && !hasGreeted()) {
            killShell();
        }
        outbox.add(packet);
    }

    @Override
    public void close() {
        Process started = process;
        try {
            if (started != null && !started.waitFor(FAREWELL_MILLIS, TimeUnit.MILLISECONDS)) {
                killShell();
            }
        } catch (InterruptedException e) {
            killShell();
            Thread.currentThread().interrupt();
        }
    }

    private boolean hasGreeted() {
        return greeted.getCount() == 0;
    }

    private void awaitGreeting() throws InterruptedException {
        if (!greeted.await(GREETING_SECONDS, TimeUnit.SECONDS)) {
            complaints.add("no answer in " + GREETING_SECONDS + " s\n");
            killShell();
        }
    }

    /** The agent then reads the end of its input, and kills its ranks. */
    private void killShell() {
        Process started = process;
        if (started != null) {
            RankProcess.killTree(started.toHandle());
        }
    }

    private void serve(Process started, Consumer<Packet> launcher) throws InterruptedException {
        OutputPump errors = new OutputPump(started.getErrorStream(), lines -> {
            if (hasGreeted()) {
                launcher.accept(new Packet(Kind.OUTPUT, ~launch.firstRank(), 2, List.of(lines)));
            } else {
                complaints.add(new String(lines, Charset.defaultCharset()));
            }
        });
        try {
            relay(connect(started), launcher);
        } catch (ProtocolException e) {
            killShell();
            reportLost(launcher, e.getMessage());
        } catch (IOException e) {
            close();
            int status = started.waitFor();
            errors.drain();
            reportLost(
                    launcher,
                    "the remote shell ended with status %d%s"
                            .formatted(status, complaints.isEmpty() ? "" : ":\n" + String.join("", complaints)));
        }
    }

    private Channel connect(Process started) throws IOException {
        started.getOutputStream().write(shell.script());
        started.getOutputStream().flush();
        Channel channel = new Channel(started.getInputStream(), started.getOutputStream());
        // The remote sh reads ahead, so nothing more may be sent until the agent has taken its place.
        channel.expectGreeting("the gexrun of " + name);
        channel.greet();
        greeted.countDown();
        complaints.clear();
        outbox.deliverTo(channel);
        return channel;
    }

    private void relay(Channel channel, Consumer<Packet> launcher) throws IOException {
        while (drained.cardinality() < launch.count()) {
            Packet packet = channel.receive();
            if (packet.kind() == Kind.ENDED) {
                ended.set(packet.rank());
            } else if (packet.kind() == Kind.DRAINED) {
                drained.set(packet.rank());
            }
            launcher.accept(packet);
        }
    }

    private void reportLost(Consumer<Packet> launcher, @Nullable String cause) {
        String reason = (hasGreeted() ? "was lost with its host: " : "could not be started: ") + cause;
        for (int rank = launch.firstRank(); launch.has(rank); rank++) {
            if (!ended.get(rank)) {
                launcher.accept(Packet.of(Kind.ENDED, rank, 1, reason.strip()));
            }
            launcher.accept(Packet.of(Kind.DRAINED, rank, 0));
        }
    }
}
