package dev.gex.launch;

import dev.gex.Memory;
import jnr.ffi.byref.PointerByReference;
import jnr.ffi.provider.jffi.NoX86;
import org.jspecify.annotations.Nullable;

/** The functions of the PMIx client library. Each {@code int} result is a status, which is 0 on success. */
@NoX86
@SuppressWarnings("checkstyle:MethodName")
public interface PmixFunctions {
    int PMIx_Init(Memory self, @Nullable Memory info, long infoCount);

    int PMIx_Put(byte scope, String key, Memory value);

    int PMIx_Commit();

    int PMIx_Fence(Memory processes, long processCount, Memory info, long infoCount);

    int PMIx_Get(Memory process, String key, @Nullable Memory info, long infoCount, PointerByReference value);

    int PMIx_Abort(int status, String message, @Nullable Memory processes, long processCount);

    int PMIx_Finalize(@Nullable Memory info, long infoCount);

    String PMIx_Error_string(int status);
}
