package dev.gex.legacy.internal;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.spi.LegacyHook;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tracks this process's start-up. It may initialise once, and after {@code gasnet_init} it may attach once. */
public final class Initialisation implements LegacyHook {
    private static final Object LOCK = new Object();

    // Whether an init for GASNet-1 has begun. This and the next field are guarded by LOCK, which is not held during an
    // init, because inits without the GASNet-1 option may run concurrently.
    private static boolean claimed;
    private static int plainInits;

    /**
     * True while a thread is in {@code gasnet_init}. It is thread-local so that another thread's failed init cannot
     * reset it.
     */
    private static final ThreadLocal<Boolean> ATTACHES_LATER = ThreadLocal.withInitial(() -> false);

    private static volatile boolean attached;
    private static volatile @Nullable Node node;

    /** For {@link java.util.ServiceLoader}. */
    public Initialisation() {}

    /** Implements {@code gasnet_init}. */
    public static void start() {
        synchronized (LOCK) {
            refuseSecond("gasnet_init", true);
        }
        ATTACHES_LATER.set(true);
        try {
            Gex.builder().usesGasnet1().init("LEGACY");
        } finally {
            ATTACHES_LATER.remove();
        }
    }

    @Override
    public Client init(boolean usesGasnet1, Supplier<Client> join) {
        synchronized (LOCK) {
            refuseSecond("Gex.init", usesGasnet1);
            count(usesGasnet1, 1);
        }
        try {
            Client client = join.get();
            if (usesGasnet1) {
                node = Node.of(client);
                if (!ATTACHES_LATER.get()) {
                    markAttached();
                }
            }
            return client;
        } catch (RuntimeException e) {
            synchronized (LOCK) {
                count(usesGasnet1, -1);
            }
            throw e;
        }
    }

    @Override
    public void shuttingDown(Duration timeout) {
        Node current = node;
        if (current != null) {
            current.termination().shuttingDown(timeout);
        }
    }

    /** Records that the node has attached, after which all calls are allowed. */
    public static void markAttached() {
        attached = true;
        CallGuard.change(-1);
    }

    /** Returns the node, or null before its init has returned. */
    public static @Nullable Node node() {
        return node;
    }

    /** Returns the node, for one of the calls that may come before {@code gasnet_attach}. */
    public static Node initialised(String call) {
        Node current = node;
        if (current != null) {
            return current;
        }
        synchronized (LOCK) {
            throw new NotReadyException(call
                    + (plainInits > 0
                            ? ": Gex.init was called without the option for GASNet-1; use Gex.builder().usesGasnet1()"
                            : ": call gasnet_init first"));
        }
    }

    /** Returns the node, for {@code gasnet_attach} itself. */
    public static Node unattached(String call) {
        Node current = initialised(call);
        if (attached) {
            throw new NotReadyException(current.message(call, "allowed only once, and only after gasnet_init"));
        }
        return current;
    }

    static void requireAttached(String call) {
        Node current = initialised(call);
        if (!attached) {
            throw new NotReadyException(current.message(call, "not allowed between gasnet_init and gasnet_attach"));
        }
    }

    private static void refuseSecond(String call, boolean usesGasnet1) {
        if (claimed || (usesGasnet1 && plainInits > 0)) {
            throw new NotReadyException(
                    call + ": a process that uses GASNet-1 initialises once, and this one has done so already");
        }
    }

    private static void count(boolean usesGasnet1, int change) {
        if (usesGasnet1) {
            claimed = change > 0;
        } else {
            plainInits += change;
        }
    }
}
