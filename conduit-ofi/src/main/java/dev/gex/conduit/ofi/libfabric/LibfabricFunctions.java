package dev.gex.conduit.ofi.libfabric;

import jnr.ffi.Pointer;
import jnr.ffi.annotations.Encoding;
import jnr.ffi.byref.PointerByReference;
import jnr.ffi.provider.jffi.NoX86;
import org.jspecify.annotations.Nullable;

/** The functions that libfabric exports. Its other calls are inline functions that go through {@link Fid}'s tables. */
@NoX86
@SuppressWarnings("checkstyle:MethodName")
public interface LibfabricFunctions {
    int fi_version();

    @Encoding("UTF-8")
    String fi_strerror(int error);

    /** Copies an {@code fi_info}, or allocates an empty one if given null. Returns null if memory has run out. */
    @Nullable
    Pointer fi_dupinfo(@Nullable Pointer info);

    int fi_getinfo(
            int version,
            @Nullable String node,
            @Nullable String service,
            long flags,
            @Nullable Pointer hints,
            PointerByReference list);

    void fi_freeinfo(@Nullable Pointer list);

    int fi_fabric(Pointer attributes, PointerByReference fabric, @Nullable Pointer context);
}
