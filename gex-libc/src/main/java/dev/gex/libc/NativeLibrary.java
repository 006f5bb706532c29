package dev.gex.libc;

import com.kenai.jffi.Library;
import dev.gex.GexException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A shared library. It is never unloaded, so the addresses of its functions stay valid. */
public final class NativeLibrary {
    /** jffi unloads a library once its handle is collected. */
    private static final Queue<Library> LOADED = new ConcurrentLinkedQueue<>();

    private final String name;
    private final Library library;

    private NativeLibrary(String name, Library library) {
        this.name = name;
        this.library = library;
    }

    /** Loads a library by the name or path that {@code dlopen} takes, or throws with the loader's own words. */
    public static NativeLibrary load(String name) {
        return load(name, Library.GLOBAL);
    }

    /** Does {@link #load}, but hides the symbols from later libraries, so that two versions can be in one process. */
    public static NativeLibrary loadPrivately(String name) {
        return load(name, Library.LOCAL);
    }

    private static NativeLibrary load(String name, int visibility) {
        NativeStub.require();
        Library library = Library.openLibrary(name, Library.LAZY | visibility);
        if (library == null) {
            throw new GexException("cannot load %s: %s".formatted(name, Library.getLastError()));
        }
        LOADED.add(library);
        return new NativeLibrary(name, library);
    }

    /** Returns the symbols that the process already has, the C library's among them. */
    public static NativeLibrary process() {
        NativeStub.require();
        return new NativeLibrary("the C library", Library.getDefault());
    }

    /** Returns a function's address, for {@link NativeCalls}. */
    public long function(String symbol) {
        long address = library.getSymbolAddress(symbol);
        if (address == 0) {
            throw new GexException("%s has no function %s".formatted(name, symbol));
        }
        return address;
    }
}
