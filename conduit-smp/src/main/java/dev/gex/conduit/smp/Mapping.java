package dev.gex.conduit.smp;

import dev.gex.internal.memory.Reclaimer;
import dev.gex.libc.Libc;
import dev.gex.spi.SharedMemory.Region;
import java.lang.ref.Reference;

/**
 * A file's pages in this process. Releasing it puts fresh anonymous pages in their place, which frees the shared ones
 * at once and lets a stale view read zeros. The addresses themselves go only when no view is left.
 */
final class Mapping implements Region {
    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 0x01;
    private static final int MAP_PRIVATE = 0x02;
    private static final int MAP_FIXED = 0x10;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final int MAP_NORESERVE = 0x4000;

    private final long address;
    private final long nbytes;
    private final byte[] ticket;
    private final Runnable seal;

    Mapping(int descriptor, long nbytes, byte[] ticket, Runnable seal) {
        this.address = Libc.longCall(
                "map " + nbytes + " bytes", "mmap", 0, nbytes, PROT_READ_WRITE, MAP_SHARED, descriptor, 0);
        this.nbytes = nbytes;
        this.ticket = ticket;
        this.seal = seal;
        Reclaimer.register(this, Reclaimer.MAPPING_WEIGHT, unmapper(address, nbytes));
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public byte[] ticket() {
        return ticket;
    }

    @Override
    public void seal() {
        seal.run();
    }

    @Override
    public void release() {
        seal();
        int flags = MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS | MAP_NORESERVE;
        Libc.longCall("release shared memory", "mmap", address, nbytes, PROT_READ_WRITE, flags, -1, 0);
        Reference.reachabilityFence(this);
    }

    /** Static, so that the action cannot hold the mapping that it waits for. */
    private static Runnable unmapper(long address, long nbytes) {
        return () -> Libc.intCall("unmap shared memory", "munmap", address, nbytes);
    }
}
