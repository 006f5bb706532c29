package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.FI_ATOMIC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CONTEXT2;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DELIVERY_COMPLETE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__MR_MODE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__RESOURCE_MGMT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__THREADING;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ENODATA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EP_ATTR__TYPE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EP_RDM;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_FABRIC_ATTR__PROV_NAME;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__CAPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__DOMAIN_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__EP_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__FABRIC_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__MODE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__NEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INFO__TX_ATTR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_LOCAL_COMM;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MULTI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_REMOTE_COMM;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RM_ENABLED;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RX_CQ_DATA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_THREAD_DOMAIN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_TX_ATTR__OP_FLAGS;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.CStrings;
import dev.gex.libc.NativeLibrary;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One loaded copy of the library, and the few functions that it exports. */
public final class Libfabric {
    /** The name under which the system's loader knows both 1.x and 2.x. */
    public static final String SONAME = "libfabric.so.1";

    /** The version of the interface that {@link Abi} describes. Later libraries honour it. */
    private static final int MIN_API = 1 << 16 | 17;

    /**
     * This version has the same structs. Asked for an older one, efa leaves some adapters' RDMA unused, and
     * aborts on some that have none.
     */
    private static final int PREFERRED_API = 1 << 16 | 18;

    /** A library stays loaded for the life of the process, so this is per process too. */
    private static final Map<String, Libfabric> LOADED = new HashMap<>();

    private final String name;
    private final NativeLibrary functions;
    private final int version;
    private @Nullable RxmQueues queues;
    private boolean initialized;

    private Libfabric(String name) {
        this.name = name;
        ProviderVariables.setForLoading();
        try {
            this.functions = SignalHandlers.preserveAcross(() -> NativeLibrary.loadPrivately(name));
            this.version = (int) functions.call("fi_version");
        } catch (GexException e) {
            throw new GexException(
                    e.getMessage() + "; install libfabric 1.17 or later (Debian: libfabric1; conda-forge, Fedora and"
                            + " Spack: libfabric), or give its path in GEX_OFI_LIBRARY",
                    e);
        }
        if (version < MIN_API) {
            throw new GexException("%s is too old; install 1.17 or later, or give its path in GEX_OFI_LIBRARY"
                    .formatted(description()));
        }
    }

    /** Loads the library at a path, or the system's if that is empty. */
    public static synchronized Libfabric load(String path) {
        return LOADED.computeIfAbsent(path.isEmpty() ? SONAME : path, Libfabric::new);
    }

    public int majorVersion() {
        return version >>> 16;
    }

    boolean isAtLeast(int major, int minor) {
        return version >= (major << 16 | minor);
    }

    /** Fits the library to a job, before any query. Only the first call counts. Returns the sizes that it chose. */
    synchronized RxmQueues configure(int ranks, Duration peerTimeout, Supplier<VerbsLimits> limits) {
        if (queues == null) {
            queues = RxmQueues.forJob(ranks, limits);
            ProviderVariables.setForJob(queues, peerTimeout);
        }
        return queues;
    }

    /** Keeps a job's traffic apart from other jobs', before its endpoint is opened. Returns the UUID that psm2 has. */
    public synchronized String identifyJob(long key) {
        return ProviderVariables.setJobUuid(key);
    }

    /** Names the version and the file. */
    public String description() {
        return "libfabric %d.%d (%s)".formatted(majorVersion(), version & 0xffff, name);
    }

    /** Returns the library's words for an error number of either sign. */
    public String describe(int error) {
        return CStrings.read(functions.call("fi_strerror", Math.abs(error)));
    }

    /** Throws, in the library's words, if a function that returns an {@code int} has failed. */
    void check(String function, long result) {
        if ((int) result < 0) {
            throw new GexException("%s failed: %s".formatted(function, describe((int) result)));
        }
    }

    /** Opens the fabric that a provider belongs to, and returns the address of its {@code fid_fabric}. */
    long openFabric(FabricInfo info) {
        Memory fabric = Memory.allocate(Long.BYTES);
        check("fi_fabric", functions.call("fi_fabric", info.fabricAttributes(), fabric.address(), 0));
        return fabric.getLong(0);
    }

    /**
     * Lists the endpoints that have all that the conduit needs. The caller closes the list.
     *
     * @param provider whom to ask, or empty for all
     */
    FabricInfoList queryUsable(String provider, boolean singleHost, boolean atomics) {
        // Only the library knows how large its structs are, so it allocates the hints.
        long hints = functions.call("fi_dupinfo", 0);
        if (hints == 0) {
            throw new GexException("fi_dupinfo failed: out of memory");
        }
        // FI_REMOTE_COMM alone would let a provider drop the path to this host, which a rank's own atomics take too.
        long reach = singleHost ? 0 : FI_LOCAL_COMM | FI_REMOTE_COMM;
        long caps = FI_MSG | FI_MULTI_RECV | FI_RMA | (atomics ? FI_ATOMIC : 0) | reach;
        long domain = Raw.getLong(hints + FI_INFO__DOMAIN_ATTR);
        long providerField = Raw.getLong(hints + FI_INFO__FABRIC_ATTR) + FI_FABRIC_ATTR__PROV_NAME;
        Memory providerName = CStrings.of(provider);
        Raw.putLong(hints + FI_INFO__CAPS, caps);
        Raw.putLong(hints + FI_INFO__MODE, FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA);
        Raw.putLong(Raw.getLong(hints + FI_INFO__TX_ATTR) + FI_TX_ATTR__OP_FLAGS, FI_DELIVERY_COMPLETE);
        Raw.putInt(Raw.getLong(hints + FI_INFO__EP_ATTR) + FI_EP_ATTR__TYPE, FI_EP_RDM);
        Raw.putInt(domain + FI_DOMAIN_ATTR__THREADING, FI_THREAD_DOMAIN);
        Raw.putInt(domain + FI_DOMAIN_ATTR__RESOURCE_MGMT, FI_RM_ENABLED);
        Raw.putInt(domain + FI_DOMAIN_ATTR__MR_MODE, ProviderMode.ALL_MEMORY_BITS);
        Raw.putLong(providerField, provider.isEmpty() ? 0 : providerName.address());
        try {
            return query(hints);
        } finally {
            Raw.putLong(providerField, 0);
            Reference.reachabilityFence(providerName);
            functions.call("fi_freeinfo", hints);
        }
    }

    /** Lists everything that the library has on this host, whether or not the conduit could use it. */
    FabricInfoList queryAll() {
        return query(0);
    }

    private FabricInfoList query(long hints) {
        Memory list = Memory.allocate(Long.BYTES);
        // The first query loads the providers that are separate shared libraries, and they may replace signal handlers.
        int status = SignalHandlers.preserveAcross(() -> getInfo(hints, list));
        if (status != -FI_ENODATA) {
            check("fi_getinfo", status);
        }
        long first = list.getLong(0);
        List<FabricInfo> infos = new ArrayList<>();
        for (long info = first; info != 0; info = Raw.getLong(info + FI_INFO__NEXT)) {
            infos.add(new FabricInfo(info));
        }
        return new FabricInfoList(infos, () -> functions.call("fi_freeinfo", first));
    }

    /** Calls {@code fi_getinfo}. The library reads its environment variables during the first such call. */
    private synchronized int getInfo(long hints, Memory list) {
        IntSupplier query = () ->
                (int) functions.call("fi_getinfo", Math.min(version, PREFERRED_API), 0, 0, 0, hints, list.address());
        boolean first = !initialized;
        initialized = true;
        return first ? ProviderVariables.withCacheMonitor(majorVersion(), query) : query.getAsInt();
    }

    /** The answer to a query, whose native structs live until it is closed. */
    record FabricInfoList(List<FabricInfo> list, Runnable release) implements AutoCloseable {
        @Override
        public void close() {
            release.run();
        }
    }
}
