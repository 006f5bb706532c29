package dev.gex.conduit.smp;

import dev.gex.Memory;
import dev.gex.libc.CStrings;
import dev.gex.libc.Libc;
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
        int descriptor = Libc.memfdCreate("make shared memory", label, MFD_CLOEXEC);
        return new BackingFile(descriptor, procPath(descriptor), false);
    }

    /** Returns the path by which a process in the same namespace opens one of this process's descriptors. */
    static String procPath(int descriptor) {
        return "/proc/" + ProcessHandle.current().pid() + "/fd/" + descriptor;
    }

    /** Makes a file with a fresh name, which only this user can open. */
    static BackingFile in(String directory) {
        Memory template = CStrings.of(directory + "/gex-XXXXXX");
        int descriptor = Libc.mkostemp("make a file in " + directory, template, O_CLOEXEC);
        String path = CStrings.read(template.address());
        Reference.reachabilityFence(template);
        NamedFiles.add(path);
        return new BackingFile(descriptor, path, true);
    }

    static BackingFile open(String path, boolean writable) {
        return new BackingFile(Libc.open("open " + path, path, (writable ? O_RDWR : 0) | O_CLOEXEC), path, false);
    }

    int descriptor() {
        return descriptor;
    }

    /** Returns where another process finds this file. */
    String path() {
        return path;
    }

    long size() {
        return Libc.lseek("measure " + path, descriptor, 0, SEEK_END);
    }

    void resize(long nbytes, boolean reserve) {
        String purpose = "get %d bytes of shared memory in %s".formatted(nbytes, path);
        Libc.ftruncate(purpose, descriptor, nbytes);
        for (long done = 0; reserve && done < nbytes; done += RESERVE_STEP) {
            Libc.fallocate(purpose, descriptor, done, Math.min(RESERVE_STEP, nbytes - done));
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            Libc.close(descriptor);
            if (named) {
                NamedFiles.remove(path);
            }
        }
    }
}
