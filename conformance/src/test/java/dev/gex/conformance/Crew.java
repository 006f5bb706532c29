package dev.gex.conformance;

import dev.gex.GexException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One gexrun and its {@link Worker}s, which run one job after another for as long as all of them succeed. */
final class Crew {
    private static final int GRACE_SECONDS = 10;

    private final int size;
    private final Process gexrun;
    private final List<Line> lines = new ArrayList<>();
    private final StringBuffer output = new StringBuffer();

    /** Each new {@link Line}, what the workers say, and at last gexrun's status. */
    private final BlockingQueue<Object> news = new LinkedBlockingQueue<>();

    Crew(int size) {
        this.size = size;
        try {
            Path socket = Files.createTempDirectory("gex-crew").resolve("socket");
            ServerSocketChannel server =
                    ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
            socket.getParent().toFile().deleteOnExit();
            socket.toFile().deleteOnExit();
            gexrun = Commands.gexrun(size, Map.of(), List.of(Worker.class.getName(), socket.toString()))
                    .redirectErrorStream(true)
                    .start();
            gexrun.getOutputStream().close();
            inBackground(() -> accept(server));
            inBackground(() -> echo(server));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    int size() {
        return size;
    }

    boolean isAlive() {
        return gexrun.isAlive();
    }

    /** Runs a job as {@link dev.gex.Gex#run} would. Unless every rank closes, the crew is dismissed. */
    void run(Map<String, String> settings, byte[] program) {
        output.setLength(0);
        long deadline = System.nanoTime() + Deadline.LIMIT.toNanos();
        int done = 0;
        try {
            Line.Run order = new Line.Run(settings, program);
            lines.forEach(line -> send(line, order));
            while (done < size) {
                Object next = next(deadline);
                if (next instanceof Line line) {
                    lines.add(line);
                    send(line, order);
                } else if (next instanceof Line.Done) {
                    done++;
                } else if (next instanceof Line.Failed failed) {
                    rethrow(failed);
                } else if (next.equals(0)) {
                    return;
                } else {
                    throw new GexException("the job ended with status " + next + ":\n" + output);
                }
            }
        } catch (TimeoutException | InterruptedException e) {
            throw new AssertionError("the job did not end on %d ranks:%n%s".formatted(size - done, stacks()), e);
        } finally {
            if (done < size) {
                dismiss();
            }
        }
    }

    void dismiss() {
        Commands.kill(gexrun);
        gexrun.onExit().join();
    }

    private Object next(long deadline) throws InterruptedException, TimeoutException {
        Object next = news.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        if (next == null) {
            throw new TimeoutException();
        }
        return next;
    }

    private void rethrow(Line.Failed failed) throws InterruptedException {
        Throwable thrown = failed.thrown();
        if (thrown instanceof GexException) {
            awaitLastWords();
        }
        String who = failed.rank() < 0 ? "a rank that was joining" : "rank " + failed.rank();
        thrown.addSuppressed(new Exception("thrown by " + who + "; the job printed:\n" + output));
        if (thrown instanceof Error error) {
            throw error;
        }
        throw thrown instanceof RuntimeException unchecked
                ? unchecked
                : new GexException(who + " threw " + thrown, thrown);
    }

    /** The cause may lie on another rank, which has then told only gexrun. */
    private void awaitLastWords() throws InterruptedException {
        lines.forEach(Line::hangUp);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(GRACE_SECONDS);
        Object next;
        do {
            next = news.poll(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } while (next != null && !(next instanceof Integer));
    }

    private String stacks() {
        lines.forEach(line -> send(line, new Line.ShowStacks()));
        StringBuilder text = new StringBuilder();
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(GRACE_SECONDS);
        try {
            for (int answers = 0; answers < lines.size(); ) {
                if (next(deadline) instanceof Line.Stacks stacks) {
                    text.append("process ").append(stacks.text());
                    answers++;
                }
            }
        } catch (TimeoutException | InterruptedException e) {
            text.append("the other processes did not answer\n");
        }
        return text.append(output).toString();
    }

    private void send(Line line, Serializable message) {
        try {
            line.send(message);
        } catch (IOException e) {
            output.append("a worker cannot be reached: ").append(e).append('\n');
        }
    }

    private void accept(ServerSocketChannel server) throws IOException {
        for (int i = 0; i < size; i++) {
            Line line = new Line(server.accept());
            news.add(line);
            inBackground(() -> listen(line));
        }
    }

    private void listen(Line line) throws IOException {
        try (var channel = line.channel()) {
            while (channel.isOpen()) {
                news.add(line.receive());
            }
        }
    }

    private void echo(ServerSocketChannel server) throws IOException {
        try (server;
                BufferedReader reader = gexrun.inputReader()) {
            for (String text; (text = reader.readLine()) != null; ) {
                output.append(text).append('\n');
                System.err.println(text);
            }
        } finally {
            news.add(gexrun.onExit().join().exitValue());
        }
    }

    private interface Chore {
        void run() throws IOException;
    }

    private static void inBackground(Chore chore) {
        Thread thread = new Thread(
                () -> {
                    try {
                        chore.run();
                    } catch (IOException closed) {
                        // Each chore ends when its process does, and gexrun's status reports that.
                    }
                },
                "conformance-crew");
        thread.setDaemon(true);
        thread.start();
    }
}
