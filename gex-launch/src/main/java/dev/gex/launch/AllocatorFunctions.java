package dev.gex.launch;

import dev.gex.Memory;
import jnr.ffi.provider.jffi.NoX86;

/** The process's allocator, which may be a preloaded one rather than that of the C library that PMIx is linked to. */
@NoX86
public interface AllocatorFunctions {
    void free(Memory block);
}
