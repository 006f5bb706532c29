package dev.gex.libc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.Memory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import jnr.ffi.provider.jffi.NoX86;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BindingsTest {
    private static final int PAGE = 4096;
    private static final int PROT_READ = 1;
    private static final int MAP_SHARED = 1;

    @NoX86
    public interface SampleFunctions {
        long mmap(long address, long nbytes, int protection, int flags, int descriptor, long offset);

        long time(@Nullable Memory copy);
    }

    public interface UnannotatedFunctions {
        int getpid();
    }

    @NoX86
    public interface AbsentFunctions {
        int gexAbsent();
    }

    /** A function of a small library that comes with the C library, and that the JVM does not load. */
    @NoX86
    @SuppressWarnings("checkstyle:MethodName")
    public interface ResolverFunctions {
        int ns_get16(Memory bigEndian);
    }

    /** The machine code that JNR-FFI generates for x86-64 passes garbage as the offset. */
    @Test
    void theSixthIntegerArgumentArrives(@TempDir Path directory) throws IOException {
        byte[] pages = new byte[3 * PAGE];
        pages[2 * PAGE] = 42;
        String path = Files.write(directory.resolve("pages"), pages).toString();
        int file = Libc.open("open the pages", path, 0);
        long address = NativeLibrary.process()
                .bind(SampleFunctions.class)
                .mmap(0, PAGE, PROT_READ, MAP_SHARED, file, 2 * PAGE);
        Libc.close(file);
        assertThat(address).isNotEqualTo(-1);
        assertThat(Memory.unsafeWrap(address, PAGE).getByte(0)).isEqualTo((byte) 42);
        Libc.munmap("unmap the page", address, PAGE);
    }

    @Test
    void anInterfaceThatWouldGetGeneratedMachineCodeIsRefused() {
        assertThatThrownBy(() -> NativeLibrary.process().bind(UnannotatedFunctions.class))
                .hasMessageContaining("UnannotatedFunctions must be annotated with @NoX86");
    }

    @Test
    void memoryIsPassedByItsAddressAndNullAsANullPointer() {
        SampleFunctions libc = NativeLibrary.process().bind(SampleFunctions.class);
        Memory words = Memory.allocate(16);
        long seconds = libc.time(words.slice(8, 8));
        assertThat(words.getLong(8)).isEqualTo(seconds).isPositive();
        assertThat(libc.time(null)).isPositive();
    }

    @Test
    void aMissingFunctionIsNamedWhenTheInterfaceIsBound() {
        assertThatThrownBy(() -> NativeLibrary.process().bind(AbsentFunctions.class))
                .isInstanceOf(GexException.class)
                .hasMessage("the C library has no function gexAbsent");
    }

    /** Otherwise one version of libfabric would call the functions of another. */
    @Test
    void bindingAPrivateLibraryKeepsItsSymbolsPrivate() {
        ResolverFunctions resolver =
                NativeLibrary.loadPrivately("libresolv.so.2").bind(ResolverFunctions.class);
        Memory bytes = Memory.allocate(2);
        bytes.putByte(0, (byte) 1);
        assertThat(resolver.ns_get16(bytes)).isEqualTo(256);
        assertThatThrownBy(() -> Libc.function("ns_get16")).hasMessageContaining("has no function");
    }
}
