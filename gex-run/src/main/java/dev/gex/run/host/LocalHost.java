package dev.gex.run.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.run.protocol.ControlChannel;
import dev.gex.run.protocol.Daemons;
import dev.gex.run.protocol.Variables;
import dev.gex.spi.LimitAdvice;
import dev.gex.spi.UserSignal;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs ranks as children of this process. They connect back over loopback, and must know a secret made for the job. */
public final class LocalHost implements Host {
    private static final int SECRET_BYTES = 32;
    private static final int MAX_HELLO_BYTES = 256;
    private static final int HELLO_MILLIS = 60_000;
    private static final int SPARE_BACKLOG = 50;

    private final Launch launch;
    private final Redirect input;
    private final List<RankProcess> ranks = new CopyOnWriteArrayList<>();
    private final ExecutorService inputWriter = Executors.newSingleThreadExecutor();
    private final AtomicBoolean reportedLimits = new AtomicBoolean();
    private volatile Consumer<ControlPacket> launcher = packet -> {};
    private volatile @Nullable ServerSocket server;
    private volatile @Nullable String jobSecret;

    /** Prepares a host. If it runs rank 0, that rank gets {@code input} as its standard input. */
    public LocalHost(Launch launch, Redirect input) {
        this.launch = launch;
        this.input = input;
    }

    @Override
    public Launch launch() {
        return launch;
    }

    @Override
    public String nameOf(int rank) {
        return "rank " + rank;
    }

    @Override
    public boolean sharesInput() {
        return input.equals(Redirect.INHERIT);
    }

    @Override
    public void start(Consumer<ControlPacket> launcher) {
        this.launcher = launcher;
        for (int i = 0; i < launch.count(); i++) {
            ranks.add(new RankProcess(launch.firstRank() + i, launcher, this::reportLimits));
        }
        try {
            DescriptorBudget.requireFor(launch.count());
            String shortage = LimitAdvice.obstacleToJvms(launch.count());
            if (shortage != null) {
                throw new IOException(shortage);
            }
            List<String> processors = launch.processors();
            String secret = newSecret();
            jobSecret = secret;
            ServerSocket listener = new ServerSocket();
            server = listener;
            bind(listener);
            Daemons.start("gexrun-spawn", () -> {
                spawn(listener.getLocalPort(), secret, processors);
                launcher.accept(ControlPacket.of(ControlKind.STARTED, launch.firstRank(), launch.count()));
            });
            Daemons.start("gexrun-accept", () -> accept(listener, secret));
        } catch (IOException e) {
            ranks.forEach(rank -> rank.reportLost("could not be started: " + e.getMessage()));
        }
    }

    @Override
    public void send(ControlPacket packet) {
        if (packet.kind() == ControlKind.TERMINATE || packet.kind() == ControlKind.KILL) {
            ranks.forEach(rank -> rank.stop(packet.kind() == ControlKind.KILL));
        } else if (packet.kind() == ControlKind.KILL_RANK) {
            if (launch.has(packet.number())) {
                ranks.get(packet.number() - launch.firstRank()).stop(true);
            }
        } else if (packet.kind() == ControlKind.INPUT) {
            inputWriter.execute(() -> writeInput(packet));
        } else {
            ranks.forEach(rank -> rank.send(packet));
        }
    }

    @Override
    public void close() {
        ranks.forEach(rank -> rank.stop(true));
        stopListening();
        String secret = jobSecret;
        if (secret != null && ranks.stream().anyMatch(RankProcess::mayHaveLeftOrphans)) {
            Orphans.kill(secret);
        }
    }

    private void writeInput(ControlPacket piece) {
        OutputStream pipe = ranks.get(0).input();
        try {
            if (piece.parts().isEmpty()) {
                pipe.close();
            } else {
                pipe.write(piece.parts().get(0));
                pipe.flush();
                launcher.accept(ControlPacket.of(ControlKind.INPUT_TAKEN, 0, 0));
            }
        } catch (IOException e) {
            // Rank 0 has closed its input. The launcher gets no INPUT_TAKEN, and so sends no more.
        }
    }

    private void reportLimits() {
        String advice = reportedLimits.getAndSet(true) ? "" : LimitAdvice.forJvm(launch.count());
        if (!advice.isEmpty()) {
            String line = "gexrun: a JVM on the host of rank %d may have met a limit%s\n"
                    .formatted(launch.firstRank(), advice);
            launcher.accept(ControlPacket.of(ControlKind.OUTPUT, ~launch.firstRank(), 2, line));
        }
    }

    private void bind(ServerSocket listener) throws IOException {
        try {
            listener.bind(Variables.loopback(0), launch.count() + SPARE_BACKLOG);
        } catch (IOException e) {
            throw new IOException("there is no loopback port to listen at: " + e.getMessage(), e);
        }
    }

    private void spawn(int port, String secret, List<String> processors) {
        ProcessBuilder builder = new ProcessBuilder();
        Map<String, String> variables = builder.environment();
        JvmOptions.restore(variables);
        // The ranks inherit SIGUSR1 and SIGUSR2 as ignored. This variable keeps HotSpot from using SIGUSR2.
        variables.putIfAbsent(UserSignal.SUSPEND_VARIABLE, UserSignal.SPARE_NUMBER);
        variables.putAll(launch.variables());
        variables.put(Variables.SIZE, Integer.toString(launch.jobSize()));
        variables.put(Variables.PORT, Integer.toString(port));
        variables.put(Variables.SECRET, secret);
        for (int i = 0; i < ranks.size(); i++) {
            int rank = launch.firstRank() + i;
            variables.put(Variables.RANK, Integer.toString(rank));
            builder.redirectInput(rank == 0 ? input : Redirect.from(new File("/dev/null")));
            // A JVM sizes its pools and places its heap as it starts, so it must be bound before that.
            List<String> command =
                    new ArrayList<>(processors.isEmpty() ? List.of() : List.of("taskset", "-c", processors.get(i)));
            command.addAll(launch.command(rank));
            ranks.get(i).start(builder.command(command));
        }
    }

    private void stopListening() {
        ServerSocket listener = server;
        try {
            if (listener != null) {
                listener.close();
            }
        } catch (IOException e) {
            // This process is about to end, which frees the port anyway.
        }
    }

    private void accept(ServerSocket listener, String secret) {
        try {
            while (true) {
                Socket socket = listener.accept();
                Daemons.start("gexrun-connection", () -> authenticateAndServe(socket, secret));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                System.err.println("gexrun: cannot accept a rank's connection: " + e.getMessage());
                // Ranks that have yet to connect are now refused, and so end the job.
                stopListening();
            }
        }
    }

    private void authenticateAndServe(Socket socket, String secret) {
        try (socket) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(HELLO_MILLIS);
            ControlChannel channel = new ControlChannel(socket.getInputStream(), socket.getOutputStream());
            channel.greet();
            channel.expectGreeting("a rank");
            ControlPacket hello = channel.receive(MAX_HELLO_BYTES);
            if (hello.kind() != ControlKind.HELLO
                    || hello.parts().size() != 1
                    || !MessageDigest.isEqual(hello.parts().get(0), secret.getBytes(UTF_8))
                    || !launch.has(hello.rank())) {
                channel.send(ControlPacket.of(
                        ControlKind.REFUSED, hello.rank(), 0, "that is not the secret of a rank of this job"));
                return;
            }
            RankProcess rank = ranks.get(hello.rank() - launch.firstRank());
            if (rank.claim()) {
                socket.setSoTimeout(0);
                rank.serve(channel);
            } else {
                channel.send(
                        ControlPacket.of(ControlKind.REFUSED, hello.rank(), 0, "another process is that rank already"));
            }
        } catch (IOException e) {
            // A rank's exit is reported with its status, and a connection from any other process does not matter.
        }
    }

    /** Reads the kernel's generator directly, because setting up a SecureRandom would delay every rank. */
    private static String newSecret() throws IOException {
        try (InputStream random = new FileInputStream("/dev/urandom")) {
            byte[] secret = new byte[SECRET_BYTES];
            random.readNBytes(secret, 0, SECRET_BYTES);
            return HexFormat.of().formatHex(secret);
        }
    }
}
