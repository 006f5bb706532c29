package dev.gex.libc;

import dev.gex.Memory;
import java.lang.ref.Reference;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import jnr.ffi.mapper.ToNativeContext;
import jnr.ffi.mapper.ToNativeConverter;
import jnr.ffi.provider.jffi.NoX86;
import org.jspecify.annotations.Nullable;

/**
 * Has JNR-FFI implement an interface of C functions. It is a class of its own so that the conduits never load JNR-FFI.
 */
final class Bindings {
    private Bindings() {}

    /** Binds the interface to a library that is already loaded, or to the whole process if there is no name. */
    static <T> T bind(Class<T> functions, @Nullable String libraryName) {
        // On x86-64, the machine code that JNR-FFI generates passes garbage as a sixth integer argument (2.2.19 to
        // 2.3.7). This annotation makes it call through jffi instead, on every processor. The system property that does
        // the same would also affect the program that embeds Gex.
        if (!functions.isAnnotationPresent(NoX86.class)) {
            throw new IllegalArgumentException(functions.getName() + " must be annotated with @NoX86");
        }
        return LibraryLoader.create(functions)
                .map(Memory.class, new MemoryAsPointer())
                .failImmediately()
                .load(libraryName == null ? LibraryLoader.DEFAULT_LIBRARY : libraryName);
    }

    /** Passes native memory by its address, and keeps it allocated until the call has returned. */
    private static final class MemoryAsPointer implements ToNativeConverter.PostInvocation<Memory, Pointer> {
        @Override
        public @Nullable Pointer toNative(@Nullable Memory memory, ToNativeContext context) {
            return memory == null ? null : Pointer.wrap(jnr.ffi.Runtime.getSystemRuntime(), memory.address());
        }

        @Override
        public void postInvoke(@Nullable Memory memory, @Nullable Pointer pointer, ToNativeContext context) {
            Reference.reachabilityFence(memory);
        }

        @Override
        public Class<Pointer> nativeType() {
            return Pointer.class;
        }
    }
}
