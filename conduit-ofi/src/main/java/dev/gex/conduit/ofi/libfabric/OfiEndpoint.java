package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.FID_AV__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_DOMAIN__MR;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_DOMAIN__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_EP__CM;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_EP__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_EQ__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_FABRIC__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_MR__KEY;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_MR__MEM_DESC;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_WAIT__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_AV_ATTR__COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_AV_ATTR__TYPE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ATTR__FORMAT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ATTR__SIZE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ATTR__WAIT_OBJ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ATTR__WAIT_SET;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_FORMAT_DATA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DOMAIN_ATTR__AV_TYPE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EBUSY;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EINVAL;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ENOSYS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EQ_ERR_ENTRY__ERR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EQ_ERR_ENTRY__PROV_ERRNO;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ETIMEDOUT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_GETWAIT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_AV__INSERT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_CM__GETNAME;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_DOMAIN__AV_OPEN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_DOMAIN__CQ_OPEN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_DOMAIN__ENDPOINT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_EP__SETOPT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_EQ__READERR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_FABRIC__DOMAIN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_FABRIC__EQ_OPEN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_FABRIC__TRYWAIT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_FABRIC__WAIT_OPEN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_MR__REG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_WAIT__WAIT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPT_ENDPOINT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPT_MIN_MULTI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_READ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_REMOTE_READ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_REMOTE_WRITE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_SEND;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_WAIT_ATTR__WAIT_OBJ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_WAIT_FD;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_WAIT_SET;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_WRITE;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.NativeCalls;
import dev.gex.libc.ReadableWait;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One reliable-datagram endpoint, with the fabric, domain, address vector, completion queue and regions that it needs.
 * For one thread at a time.
 */
public final class OfiEndpoint {
    /** Room for a struct or an address, and to spare for the structs that later versions have lengthened. */
    private static final int SCRATCH = 512;

    private static final int COMPLETIONS = 8192;
    private static final int KEY_ATTEMPTS = 64;

    private final Libfabric library;
    private final ProviderTraits traits;
    private final Set<ProviderMode> forced;
    private final Memory scratch = Memory.allocate(SCRATCH);
    private final Memory result = Memory.allocate(Long.BYTES);
    private final Set<MemoryRegion> regions = new HashSet<>();
    private final SecureRandom random = new SecureRandom();
    private long fabric;
    private long domain;
    private long addressVector;
    private long queue;
    private long waitSet;
    private long events;
    private long endpoint;
    private int waitDescriptor = ReadableWait.NO_DESCRIPTOR;

    OfiEndpoint(Libfabric library, FabricInfo info, Set<ProviderMode> forced, int ranks) {
        this.library = library;
        this.traits = info.traits(forced);
        this.forced = forced;
        try {
            // This takes two steps, so that the JVM's signal handlers are restored before shm has any memory that its
            // own handlers could unlink.
            SignalHandlers.preserveAcross(() -> create(info, ranks));
            SignalHandlers.preserveAcross(this::enable);
        } catch (GexException e) {
            close();
            throw new GexException(
                    "cannot open %s with %s: %s%s"
                            .formatted(
                                    traits.title(), library.description(), e.getMessage(), traits.openFailureAdvice()),
                    e);
        }
    }

    public ProviderTraits traits() {
        return traits;
    }

    public Libfabric library() {
        return library;
    }

    /** Returns the endpoint's data calls, which are valid until it closes. */
    public Transmitter transmitter() {
        return new Transmitter(endpoint, traits.hasAtomics());
    }

    /** Returns the endpoint's completions, which are valid until it closes. */
    public CompletionQueue completions() {
        return new CompletionQueue(library, queue);
    }

    /** Returns the descriptor that can be read when the provider has work, or {@link ReadableWait#NO_DESCRIPTOR}. */
    public int waitDescriptor() {
        return waitDescriptor;
    }

    /** Says whether it is safe to block on that descriptor. If not, the queue has to be read first. */
    public boolean tryWait() {
        if (waitSet != 0) {
            return (int) NativeCalls.call(Fid.method(waitSet, FID_WAIT__OPS, FI_OPS_WAIT__WAIT), waitSet, 0, 0)
                    == -FI_ETIMEDOUT;
        }
        result.putLong(0, queue);
        return (int) NativeCalls.call(
                        Fid.method(fabric, FID_FABRIC__OPS, FI_OPS_FABRIC__TRYWAIT), fabric, result.address(), 1)
                == 0;
    }

    /** Returns the endpoint's address. */
    public byte[] name() {
        result.putLong(0, SCRATCH);
        long getName = Fid.method(endpoint, FID_EP__CM, FI_OPS_CM__GETNAME);
        library.check("fi_getname", NativeCalls.call(getName, endpoint, zeroedScratch(), result.address()));
        byte[] name = new byte[(int) result.getLong(0)];
        scratch.copyTo(0, Memory.of(name), 0, name.length);
        return name;
    }

    /** Makes another endpoint's {@link #name} known, and returns the number by which operations address it. */
    public long insert(byte[] name) {
        long copy = zeroedScratch();
        Memory.of(name).copyTo(0, scratch, 0, name.length);
        long insert = Fid.method(addressVector, FID_AV__OPS, FI_OPS_AV__INSERT);
        int inserted = (int) NativeCalls.call(insert, addressVector, copy, 1, result.address(), 0, 0);
        library.check("fi_av_insert", inserted == 0 ? -FI_EINVAL : inserted);
        return result.getLong(0);
    }

    /** Registers memory for peers' operations, and for this endpoint's own. */
    public MemoryRegion registerRemote(long address, long nbytes, boolean writable) {
        return register(address, nbytes, FI_WRITE | FI_REMOTE_READ | (writable ? FI_READ | FI_REMOTE_WRITE : 0));
    }

    /** Registers memory for this endpoint's own operations. Unless it is {@code writable} they only read it. */
    public MemoryRegion registerLocal(long address, long nbytes, boolean writable) {
        return register(address, nbytes, FI_SEND | FI_WRITE | (writable ? FI_RECV | FI_READ : 0));
    }

    /** Ends a registration. Returns 0, {@code -FI_EBUSY} if it is to be tried again, or another negative number. */
    public int release(MemoryRegion region) {
        int status = regions.contains(region) ? Fid.close(region.fid()) : 0;
        // After any other failure a provider may have freed the object, so it is never touched again.
        if (status != -FI_EBUSY) {
            regions.remove(region);
        }
        return status;
    }

    /** Throws if the provider has reported an error that belongs to no operation. */
    public void checkEvents() {
        if (events == 0) {
            return;
        }
        long entry = zeroedScratch();
        if ((int) NativeCalls.call(Fid.method(events, FID_EQ__OPS, FI_OPS_EQ__READERR), events, entry, 0) > 0) {
            throw new GexException("%s reports: %s (its own code %d); FI_LOG_LEVEL=warn says more"
                    .formatted(
                            traits.title(),
                            library.describe(Raw.getInt(entry + FI_EQ_ERR_ENTRY__ERR)),
                            Raw.getInt(entry + FI_EQ_ERR_ENTRY__PROV_ERRNO)));
        }
    }

    /**
     * Closes everything, and drops the operations in flight. Returns false if the provider has refused, and so may
     * still use their buffers and the regions' memory.
     */
    public boolean close() {
        // The endpoint may be using the regions, so it goes first, unless they are bound to it.
        boolean closed = !traits.modes().contains(ProviderMode.ENDPOINT) || releaseAll();
        closed &= Fid.close(endpoint) == 0;
        closed &= releaseAll() && regions.isEmpty();
        if (closed) {
            for (long object : new long[] {addressVector, queue, waitSet, domain, events, fabric}) {
                Fid.close(object);
            }
        }
        regions.clear();
        endpoint = addressVector = queue = waitSet = domain = events = fabric = 0;
        return closed;
    }

    /** Returns the event queue, or 0. For tests. */
    long events() {
        return events;
    }

    /** Tries to end every registration, and says whether each has ended or is only busy. */
    private boolean releaseAll() {
        boolean sound = true;
        for (MemoryRegion region : List.copyOf(regions)) {
            int status = release(region);
            sound &= status == 0 || status == -FI_EBUSY;
        }
        return sound;
    }

    private OfiEndpoint create(FabricInfo info, int ranks) {
        fabric = library.openFabric(info);
        domain = openChild("fi_domain", fabric, FID_FABRIC__OPS, FI_OPS_FABRIC__DOMAIN, info.info());

        long attributes = zeroedScratch();
        Raw.putInt(attributes + FI_AV_ATTR__TYPE, Raw.getInt(info.domainAttributes() + FI_DOMAIN_ATTR__AV_TYPE));
        Raw.putLong(attributes + FI_AV_ATTR__COUNT, ranks);
        addressVector = openChild("fi_av_open", domain, FID_DOMAIN__OPS, FI_OPS_DOMAIN__AV_OPEN, attributes);

        openQueue();
        if (traits.modes().contains(ProviderMode.EVENTS)) {
            events = openChild("fi_eq_open", fabric, FID_FABRIC__OPS, FI_OPS_FABRIC__EQ_OPEN, zeroedScratch());
        }
        endpoint = openChild("fi_endpoint", domain, FID_DOMAIN__OPS, FI_OPS_DOMAIN__ENDPOINT, info.info());
        return this;
    }

    private void openQueue() {
        // Where fi_trywait leaves the descriptor readable, a wait of no time on a set of one queue does its job. That
        // cannot be done for the queue that rxm keeps to itself.
        boolean staysReadable = traits.staysReadable(library);
        boolean blocks =
                traits.canBlock() && !(staysReadable && traits.provider().endsWith("ofi_rxm"));
        if (blocks && staysReadable) {
            long attributes = zeroedScratch();
            Raw.putInt(attributes + FI_WAIT_ATTR__WAIT_OBJ, FI_WAIT_FD);
            waitSet = openChild("fi_wait_open", fabric, FID_FABRIC__OPS, FI_OPS_FABRIC__WAIT_OPEN, attributes);
        }
        long attributes = zeroedScratch();
        // The queue of cxi's adapter cannot grow. Its own default is far larger, and a site can set that.
        Raw.putLong(attributes + FI_CQ_ATTR__SIZE, traits.provider().equals("cxi") ? 0 : COMPLETIONS);
        Raw.putInt(attributes + FI_CQ_ATTR__FORMAT, FI_CQ_FORMAT_DATA);
        Raw.putInt(attributes + FI_CQ_ATTR__WAIT_OBJ, waitSet != 0 ? FI_WAIT_SET : blocks ? FI_WAIT_FD : 0);
        Raw.putLong(attributes + FI_CQ_ATTR__WAIT_SET, waitSet);
        queue = openChild("fi_cq_open", domain, FID_DOMAIN__OPS, FI_OPS_DOMAIN__CQ_OPEN, attributes);
        if (blocks) {
            library.check(
                    "fi_control(FI_GETWAIT)",
                    Fid.control(waitSet != 0 ? waitSet : queue, FI_GETWAIT, result.address()));
            waitDescriptor = result.getInt(0);
        }
    }

    private OfiEndpoint enable() {
        library.check("fi_ep_bind", Fid.bind(endpoint, addressVector, 0));
        library.check("fi_ep_bind", Fid.bind(endpoint, queue, FI_SEND | FI_RECV));
        if (events != 0) {
            library.check("fi_ep_bind", Fid.bind(endpoint, events, 0));
        }
        boolean late = traits.takesOptionsLate(library.majorVersion());
        if (!late) {
            setMinMultiReceive();
        }
        library.check("fi_enable", Fid.enable(endpoint));
        if (late) {
            setMinMultiReceive();
        }
        return this;
    }

    private void setMinMultiReceive() {
        result.putLong(0, traits.longestPacket());
        long set = Fid.method(endpoint, FID_EP__OPS, FI_OPS_EP__SETOPT);
        library.check(
                "fi_setopt(FI_OPT_MIN_MULTI_RECV)",
                NativeCalls.call(
                        set, endpoint, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, result.address(), Long.BYTES, 0));
    }

    private MemoryRegion register(long address, long nbytes, long access) {
        long wanted = newKey();
        long register = Fid.method(domain, FID_DOMAIN__MR, FI_OPS_MR__REG);
        long status =
                NativeCalls.callWide(register, domain, address, nbytes, access, 0, wanted, 0, result.address(), 0);
        if ((int) status < 0) {
            throw new GexException("cannot register %d bytes with %s: fi_mr_reg failed: %s; see ulimit -l"
                    .formatted(nbytes, traits.title(), library.describe((int) status)));
        }
        long fid = result.getLong(0);
        if (traits.modes().contains(ProviderMode.ENDPOINT)) {
            bindRegion(fid);
        }
        long origin = traits.modes().contains(ProviderMode.VIRT_ADDR) ? address : 0;
        MemoryRegion region = new MemoryRegion(
                fid, address, nbytes, Raw.getLong(fid + FID_MR__MEM_DESC), Raw.getLong(fid + FID_MR__KEY), origin);
        regions.add(region);
        return region;
    }

    /** Each key is random, so that one which is known or stale tells nothing of another. A provider may ignore it. */
    private long newKey() {
        int keyBits = traits.keySize() == 0 ? Integer.SIZE : Math.min(Long.SIZE, traits.keySize() * Byte.SIZE);
        for (int attempt = 0; ; attempt++) {
            long key = random.nextLong() >>> (Long.SIZE - keyBits + 1);
            // If short keys have all been taken, the provider's refusal says so.
            if (attempt == KEY_ATTEMPTS || regions.stream().noneMatch(region -> region.key() == key)) {
                return key;
            }
        }
    }

    private void bindRegion(long region) {
        int status = Fid.bind(region, endpoint, 0);
        status = status < 0 ? status : Fid.enable(region);
        // A provider that never asked for this need not have the calls.
        if (status < 0 && !(forced.contains(ProviderMode.ENDPOINT) && (status == -FI_ENOSYS || status == -FI_EINVAL))) {
            Fid.close(region);
            library.check("fi_mr_bind or fi_mr_enable", status);
        }
    }

    /** Opens an object through a function in one of its parent's tables, and returns the new object's address. */
    private long openChild(String function, long parent, int table, int entry, long attributes) {
        long open = Fid.method(parent, table, entry);
        library.check(function, NativeCalls.call(open, parent, attributes, result.address(), 0, 0, 0));
        return result.getLong(0);
    }

    private long zeroedScratch() {
        scratch.fill(0, SCRATCH, (byte) 0);
        return scratch.address();
    }
}
