package dev.gex.conduit.ofi.libfabric;

import dev.gex.Memory;
import jnr.ffi.Pointer;
import jnr.ffi.provider.jffi.NoX86;
import org.jspecify.annotations.Nullable;

/** The functions of libibverbs that report an adapter's limits. */
@NoX86
@SuppressWarnings("checkstyle:MethodName")
public interface VerbsFunctions {
    /** Returns an array of devices that ends with a null pointer. */
    @Nullable
    Pointer ibv_get_device_list(@Nullable Pointer count);

    void ibv_free_device_list(Pointer list);

    String ibv_get_device_name(Pointer device);

    @Nullable
    Pointer ibv_open_device(Pointer device);

    int ibv_query_device(Pointer context, Memory attributes);

    int ibv_close_device(Pointer context);
}
