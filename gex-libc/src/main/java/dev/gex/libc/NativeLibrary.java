package dev.gex.libc;

import com.kenai.jffi.Library;
import dev.gex.GexException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A shared library. It is never unloaded, so the addresses of its functions stay valid. */
public final class NativeLibrary {
    private static final int MAX_ARGUMENTS = 6;

    /** Keeps the handles reachable, because jffi unloads a library when its handle is collected. */
    private static final Set<Library> LOADED = ConcurrentHashMap.newKeySet();

    /** What was given to {@code dlopen}, or null for the process itself. */
    private final @Nullable String name;

    private final Library library;

    private NativeLibrary(@Nullable String name, Library library) {
        this.name = name;
        this.library = library;
    }

    /** Loads a library by the name or path that {@code dlopen} takes, or throws with {@code dlopen}'s message. */
    public static NativeLibrary load(String name) {
        return load(name, Library.GLOBAL);
    }

    /** Does {@link #load}, but hides the symbols from later libraries, so that two versions can be in one process. */
    public static NativeLibrary loadPrivately(String name) {
        return load(name, Library.LOCAL);
    }

    private static NativeLibrary load(String name, int visibility) {
        NativeStub.require();
        // JNR-FFI would open the library with RTLD_GLOBAL, but it uses this handle instead if it is in jffi's cache.
        Library library = Library.getCachedInstance(name, Library.LAZY | visibility);
        if (library == null) {
            throw new GexException("cannot load %s: %s".formatted(name, Library.getLastError()));
        }
        LOADED.add(library);
        return new NativeLibrary(name, library);
    }

    /** Returns the symbols that the process already has, which include the C library's. */
    public static NativeLibrary process() {
        NativeStub.require();
        return new NativeLibrary(null, Library.getDefault());
    }

    /**
     * Returns an object whose methods call the library's functions of the same names. The first binding in a JVM loads
     * JNR-FFI, which is too slow for the start-up of a conduit.
     *
     * <p>The interface must be public, be annotated with {@code @NoX86}, and be in a package that its module opens. A
     * parameter may be a native {@link dev.gex.Memory}, which is passed by its address. Do not use JNR-FFI's callbacks,
     * structs or native allocation: they start a thread that outlives Gex.
     */
    public <T> T bind(Class<T> functions) {
        try {
            // JNR-FFI would report a missing function only when it is called, and with an Error.
            for (Method method : functions.getMethods()) {
                function(method.getName());
            }
            return Bindings.bind(functions, name);
        } catch (NoClassDefFoundError e) {
            throw new GexException(
                    "cannot load native code: put com.github.jnr:jnr-ffi and its dependencies on the class path", e);
        }
    }

    /**
     * Calls a function of up to six integers or pointers by its name, and keeps its {@link NativeCalls#errno}. Cast a C
     * {@code int} result to {@code int}.
     */
    public long call(String symbol, long... arguments) {
        long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        return NativeCalls.callWithErrno(function(symbol), a[0], a[1], a[2], a[3], a[4], a[5]);
    }

    /** Returns a function's address, for {@link NativeCalls}. */
    public long function(String symbol) {
        long address = library.getSymbolAddress(symbol);
        if (address == 0) {
            throw new GexException("%s has no function %s".formatted(name == null ? "the C library" : name, symbol));
        }
        return address;
    }
}
