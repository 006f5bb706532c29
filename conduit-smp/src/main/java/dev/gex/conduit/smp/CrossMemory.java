package dev.gex.conduit.smp;

import dev.gex.Memory;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import dev.gex.spi.SharedMemory;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Copies between processes with {@code process_vm_readv} and {@code process_vm_writev}. */
final class CrossMemory implements SharedMemory.Processes {
    /** A {@code struct iovec} is an address and a length. */
    private static final int IOVEC = 2 * Long.BYTES;

    /** The value is of a JDK class, so that a thread which outlives Gex does not keep its class loader. */
    private static final ThreadLocal<ByteBuffer> VECTORS =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(2 * IOVEC));

    private final long readv = Libc.function("process_vm_readv");
    private final long writev = Libc.function("process_vm_writev");

    @Override
    public boolean copy(long pid, long remoteAddress, long localAddress, long nbytes, boolean write) {
        Memory vectors = Memory.of(VECTORS.get());
        vectors.putLong(0, localAddress);
        vectors.putLong(Long.BYTES, nbytes);
        vectors.putLong(IOVEC, remoteAddress);
        vectors.putLong(IOVEC + Long.BYTES, nbytes);
        long copied =
                NativeCalls.call(write ? writev : readv, pid, vectors.address(), 1, vectors.address() + IOVEC, 1, 0);
        Reference.reachabilityFence(vectors);
        return copied == nbytes;
    }

    /** The JDK counts a zombie as alive. And a killed process is one before its other threads have left the kernel. */
    @Override
    public boolean isRunning(long pid) {
        Path directory = Path.of("/proc", Long.toString(pid));
        try {
            List<String> status = Files.readAllLines(directory.resolve("status"), StandardCharsets.ISO_8859_1);
            return !(status.contains("State:\tZ (zombie)") && status.contains("Threads:\t1"));
        } catch (IOException e) {
            return !Files.notExists(directory);
        }
    }
}
