package dev.gex.conformance;

import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Map;

/** The connection between the tests and one {@link Worker}, and all that is said on it. */
record Line(SocketChannel channel) {
    /** To a worker: join a job, run the program, and close. */
    record Run(Map<String, String> settings, byte[] program) implements Serializable {}

    /** To a worker: answer with {@link Stacks}. */
    record ShowStacks() implements Serializable {}

    record Stacks(String text) implements Serializable {}

    record Done() implements Serializable {}

    /** From a worker. The rank is -1 if it could not join. */
    record Failed(int rank, Throwable thrown) implements Serializable {}

    synchronized void send(Serializable message) throws IOException {
        byte[] bytes = Serialized.write(message);
        ByteBuffer buffer = ByteBuffer.allocate(Integer.BYTES + bytes.length);
        buffer.putInt(bytes.length).put(bytes).flip();
        while (buffer.hasRemaining()) {
            channel.write(buffer);
        }
    }

    Object receive() throws IOException {
        return Serialized.read(read(read(Integer.BYTES).getInt(0)).array(), Object.class);
    }

    void hangUp() {
        try {
            channel.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ByteBuffer read(int nbytes) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(nbytes);
        while (buffer.hasRemaining()) {
            if (channel.read(buffer) < 0) {
                throw new EOFException();
            }
        }
        return buffer;
    }
}
