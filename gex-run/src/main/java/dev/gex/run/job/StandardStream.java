package dev.gex.run.job;

import dev.gex.spi.LimitAdvice;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The launcher's standard output or error. Unlike {@code System.out}, it keeps the cause of a failure. */
public final class StandardStream {
    /** The status that a shell reports for a process killed by SIGPIPE. */
    private static final int BROKEN_PIPE = 141;

    private static final int FILE_TYPE = 0xF000;
    private static final int FIFO = 0x1000;
    private static final int REGULAR = 0x8000;
    private static final int SOCKET = 0xC000;
    private static final long RETRY_NANOS = 1_000_000;

    private final int descriptor;
    private final FileChannel channel;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 16);
    private @Nullable String failure;

    /** Opens the descriptor 1 or 2. */
    public StandardStream(int descriptor) {
        this.descriptor = descriptor;
        this.channel = new FileOutputStream(descriptor == 1 ? FileDescriptor.out : FileDescriptor.err).getChannel();
    }

    /** Returns whether both descriptors refer to the same file or terminal. */
    static boolean areJoined() {
        try {
            return Files.isSameFile(pathOf(1), pathOf(2));
        } catch (IOException closed) {
            return false;
        }
    }

    /** Returns why a write has failed, if one has. All later ones are dropped. */
    public @Nullable String failure() {
        return failure;
    }

    /** Returns the launcher's status after a failure. */
    public int failureStatus() {
        return type() == FIFO || type() == SOCKET ? BROKEN_PIPE : 1;
    }

    public void print(String text) {
        byte[] bytes = text.getBytes(Charset.defaultCharset());
        write(bytes, 0, bytes.length);
        flush();
    }

    void write(byte[] bytes, int from, int to) {
        for (int at = from; at < to; ) {
            int count = Math.min(to - at, buffer.remaining());
            buffer.put(bytes, at, count);
            at += count;
            if (!buffer.hasRemaining()) {
                flush();
            }
        }
    }

    void flush() {
        buffer.flip();
        try {
            while (failure == null && buffer.hasRemaining()) {
                // Another program that shares the descriptor may have made it non-blocking.
                if (channel.write(buffer) == 0) {
                    LockSupport.parkNanos(RETRY_NANOS);
                }
            }
        } catch (IOException e) {
            failure = "cannot write to the standard %s: %s%s"
                    .formatted(
                            descriptor == 1 ? "output" : "error",
                            e.getMessage(),
                            type() == REGULAR ? LimitAdvice.forFile() : "");
        }
        buffer.clear();
    }

    private int type() {
        try {
            return (Integer) Files.getAttribute(pathOf(descriptor), "unix:mode") & FILE_TYPE;
        } catch (IOException closed) {
            return 0;
        }
    }

    private static Path pathOf(int descriptor) {
        return Path.of("/proc/self/fd/" + descriptor);
    }
}
