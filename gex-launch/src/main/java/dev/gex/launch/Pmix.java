package dev.gex.launch;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.libc.CStrings;
import dev.gex.libc.NativeLibrary;
import jnr.ffi.byref.PointerByReference;

/** The PMIx client library, which Open MPI's mpirun and Slurm's pmix plugin serve. */
final class Pmix implements LauncherClient {
    // From pmix_common.h on 64-bit Linux. A test checks them against the installed header.
    static final int PROC_BYTES = 260;
    static final int PROC_RANK = 256;
    static final int VALUE_BYTES = 32;
    static final int VALUE_DATA = 8;
    static final int VALUE_DATA_SIZE = 16;
    static final int INFO_BYTES = 552;
    static final int INFO_VALUE = 520;
    static final short BOOL = 1;
    static final short UINT32 = 14;
    static final short BYTE_OBJECT = 27;
    static final byte GLOBAL = 3;
    static final int RANK_WILDCARD = -2;

    private final PmixFunctions pmix = NativeLibrary.load("libpmix.so.2").bind(PmixFunctions.class);
    private final AllocatorFunctions allocator = NativeLibrary.process().bind(AllocatorFunctions.class);
    private final Memory self = Memory.allocate(PROC_BYTES);
    private final int size;

    private Pmix() {
        check("PMIx_Init", pmix.PMIx_Init(self, null, 0));
        Memory value = lookUp(RANK_WILDCARD, "pmix.job.size", UINT32);
        size = value.getInt(VALUE_DATA);
        allocator.free(value);
    }

    static Pmix connect() {
        try {
            return new Pmix();
        } catch (GexException e) {
            throw new GexException(
                    ("Gex.init: PMIX_NAMESPACE says that mpirun or srun started this process, but it cannot reach that"
                                    + " launcher: %s. Install libpmix2 or put the launcher's libpmix.so.2 on"
                                    + " LD_LIBRARY_PATH, or give srun --mpi=pmi2. To run the process alone, unset the"
                                    + " launcher's variables.")
                            .formatted(e.getMessage()),
                    e);
        }
    }

    @Override
    public int rank() {
        return self.getInt(PROC_RANK);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public void put(String key, byte[] bytes) {
        // A spare byte follows the data, so that no value is empty.
        Memory value = Memory.allocate(VALUE_BYTES + bytes.length + 1L);
        value.putShort(0, BYTE_OBJECT);
        value.putLong(VALUE_DATA, value.address() + VALUE_BYTES);
        value.putLong(VALUE_DATA_SIZE, bytes.length + 1L);
        Memory.of(bytes).copyTo(0, value, VALUE_BYTES, bytes.length);
        check("PMIx_Put", pmix.PMIx_Put(GLOBAL, key, value));
        check("PMIx_Commit", pmix.PMIx_Commit());
    }

    @Override
    public void barrier() {
        Memory collect = Memory.allocate(INFO_BYTES);
        Memory key = CStrings.of("pmix.collect");
        key.copyTo(0, collect, 0, key.size());
        collect.putShort(INFO_VALUE, BOOL);
        collect.putByte(INFO_VALUE + VALUE_DATA, (byte) 1);
        check("PMIx_Fence", pmix.PMIx_Fence(process(RANK_WILDCARD), 1, collect, 1));
    }

    @Override
    public byte[] get(int owner, String key) {
        Memory value = lookUp(owner, key, BYTE_OBJECT);
        Memory data = Memory.unsafeWrap(value.getLong(VALUE_DATA), value.getLong(VALUE_DATA_SIZE));
        byte[] bytes = new byte[Math.toIntExact(data.size() - 1)];
        data.copyTo(0, Memory.of(bytes), 0, bytes.length);
        allocator.free(data);
        allocator.free(value);
        return bytes;
    }

    @Override
    public void abort(int status) {
        check("PMIx_Abort", pmix.PMIx_Abort(status, "a rank has ended the job", null, 0));
    }

    @Override
    public void leaveNormally() {
        check("PMIx_Finalize", pmix.PMIx_Finalize(null, 0));
    }

    @Override
    public void leaveAbnormally() {
        // Open MPI ends the job by itself, with the process's own status, when one goes without PMIx_Finalize.
        if (System.getenv().getOrDefault("PMIX_NAMESPACE", "").startsWith("slurm.")) {
            LauncherClient.super.leaveAbnormally();
        }
    }

    /** Returns a {@code pmix_value_t} that the caller frees. */
    private Memory lookUp(int owner, String key, short type) {
        PointerByReference result = new PointerByReference();
        check("PMIx_Get", pmix.PMIx_Get(process(owner), key, null, 0, result));
        Memory value = Memory.unsafeWrap(result.getValue().address(), VALUE_BYTES);
        if (value.getShort(0) != type) {
            throw new GexException("PMIx_Get gave type %d for %s, not %d".formatted(value.getShort(0), key, type));
        }
        return value;
    }

    private Memory process(int rank) {
        Memory process = Memory.allocate(PROC_BYTES);
        self.copyTo(0, process, 0, PROC_RANK);
        process.putInt(PROC_RANK, rank);
        return process;
    }

    private void check(String function, int status) {
        if (status != 0) {
            throw new GexException(
                    "%s failed with %s (%d)".formatted(function, pmix.PMIx_Error_string(status), status));
        }
    }
}
