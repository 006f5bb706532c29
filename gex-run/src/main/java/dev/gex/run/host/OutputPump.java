package dev.gex.run.host;

import dev.gex.run.protocol.Daemons;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.function.Consumer;

/** Forwards a process's output as it arrives. A slow sink blocks the process. */
final class OutputPump {
    private static final int JOIN_MILLIS = 100;
    private static final int MAX_IDLE_WAITS = 10;

    private final InputStream source;
    private final Consumer<byte[]> sink;
    private final Thread thread;
    private volatile boolean reading;

    OutputPump(InputStream source, Consumer<byte[]> sink) {
        this.source = source;
        this.sink = sink;
        this.thread = Daemons.start("gexrun-output", this::pump);
    }

    /** Waits briefly for the final output of a process that has ended. */
    void awaitBriefly() throws InterruptedException {
        thread.join(JOIN_MILLIS);
    }

    /** Waits for all output of a process that has ended, but not for a child of it that still holds the pipe. */
    void drain() throws InterruptedException {
        for (int quiet = 0; thread.isAlive() && quiet < MAX_IDLE_WAITS; quiet = reading ? quiet + 1 : 0) {
            awaitBriefly();
        }
    }

    private void pump() {
        byte[] buffer = new byte[1 << 16];
        for (int length = read(buffer); length > 0; length = read(buffer)) {
            sink.accept(Arrays.copyOf(buffer, length));
        }
    }

    private int read(byte[] buffer) {
        reading = true;
        try {
            return source.read(buffer);
        } catch (IOException e) {
            return -1;
        } finally {
            reading = false;
        }
    }
}
