package dev.gex.conduit.smp;

import dev.gex.Memory;
import dev.gex.libc.CStrings;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicBoolean;

/** An open file behind a region. Closing one that this process named also removes the name. */
final class BackingFile implements AutoCloseable {
    private static final int MFD_CLOEXEC = 1;
    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = 0x80000;
    private static final int SEEK_END = 2;

    /** A signal makes the kernel undo the whole of one {@code fallocate}, so each is kept short. */
    private static final long RESERVE_STEP = 64 << 20;

    private final int descriptor;
    private final String path;
    private final boolean named;
    private final AtomicBoolean closed = new AtomicBoolean();

    private BackingFile(int descriptor, String path, boolean named) {
        this.descriptor = descriptor;
        this.path = path;
        this.named = named;
    }

    static BackingFile anonymous(String label) {
        int descriptor = call("make shared memory", "memfd_create", CStrings.of(label), MFD_CLOEXEC);
        return new BackingFile(descriptor, "/proc/" + ProcessHandle.current().pid() + "/fd/" + descriptor, false);
    }

    /** Makes a file with a fresh name, which only this user can open. */
    static BackingFile in(String directory) {
        Memory template = CStrings.of(directory + "/gex-XXXXXX");
        int descriptor = call("make a file in " + directory, "mkostemp", template, O_CLOEXEC);
        String path = CStrings.read(template.address());
        Reference.reachabilityFence(template);
        NamedFiles.add(path);
        return new BackingFile(descriptor, path, true);
    }

    static BackingFile open(String path) {
        return new BackingFile(call("open " + path, "open", CStrings.of(path), O_RDWR | O_CLOEXEC), path, false);
    }

    int descriptor() {
        return descriptor;
    }

    /** Returns where another process finds this file. */
    String path() {
        return path;
    }

    long size() {
        return Libc.longCall("measure " + path, "lseek", descriptor, 0, SEEK_END);
    }

    void resize(long nbytes, boolean reserve) {
        String purpose = "get %d bytes of shared memory in %s".formatted(nbytes, path);
        Libc.intCall(purpose, "ftruncate", descriptor, nbytes);
        for (long done = 0; reserve && done < nbytes; done += RESERVE_STEP) {
            Libc.intCall(purpose, "fallocate", descriptor, 0, done, Math.min(RESERVE_STEP, nbytes - done));
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            // Linux frees the descriptor whatever it says.
            NativeCalls.call(Libc.function("close"), descriptor, 0, 0);
            if (named) {
                NamedFiles.remove(path);
            }
        }
    }

    private static int call(String purpose, String function, Memory text, int flags) {
        try {
            return Libc.intCall(purpose, function, text.address(), flags);
        } finally {
            Reference.reachabilityFence(text);
        }
    }
}
