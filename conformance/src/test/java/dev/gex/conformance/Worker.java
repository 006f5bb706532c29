package dev.gex.conformance;

import dev.gex.Client;
import dev.gex.Gex;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;

/** One rank of a {@link Crew}: it runs each program that it is sent, in a client of its own. */
public final class Worker {
    private Worker() {}

    /** Serves the socket named by the only argument, until the tests hang up. */
    public static void main(String[] args) throws IOException {
        Line line = new Line(SocketChannel.open(UnixDomainSocketAddress.of(args[0])));
        try {
            while (true) {
                if (line.receive() instanceof Line.Run run) {
                    // A thread for each, so that nothing thread-local outlives a test.
                    new Thread(() -> report(line, perform(run)), "rank").start();
                } else {
                    line.send(new Line.Stacks(ProcessHandle.current().pid() + ":\n" + Deadline.stacks()));
                }
            }
        } catch (IOException hungUp) {
            Runtime.getRuntime().halt(0);
        }
    }

    /** A rank that fails does not close, since that would fail the others and they might be heard first. */
    private static Serializable perform(Line.Run run) {
        int rank = -1;
        try {
            Gex.Builder builder = Gex.builder();
            run.settings().forEach(builder::set);
            Client client = builder.init("GEX_RUN");
            rank = client.world().rank();
            Serialized.read(run.program(), Transport.Program.class).run(client);
            client.close();
            return new Line.Done();
        } catch (Throwable thrown) {
            return new Line.Failed(rank, portable(thrown));
        }
    }

    private static Throwable portable(Throwable thrown) {
        try {
            Serialized.write(thrown);
            return thrown;
        } catch (IllegalArgumentException notSerializable) {
            AssertionError copy = new AssertionError(thrown.toString());
            copy.setStackTrace(thrown.getStackTrace());
            return copy;
        }
    }

    private static void report(Line line, Serializable result) {
        // An interrupt that the program left set would close the channel.
        Thread.interrupted();
        try {
            line.send(result);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
