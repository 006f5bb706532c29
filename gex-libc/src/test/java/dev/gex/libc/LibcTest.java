package dev.gex.libc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.Memory;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibcTest {
    private static final int PAGE = 4096;
    private static final int PROT_READ = 1;
    private static final int MAP_SHARED = 1;
    private static final int EBADF = 9;

    @Test
    void theSixthArgumentArrives(@TempDir Path directory) throws IOException {
        byte[] pages = new byte[3 * PAGE];
        pages[2 * PAGE] = 42;
        Memory path = CStrings.of(Files.write(directory.resolve("pages"), pages).toString());
        int file = Libc.intCall("open the pages", "open", path.address(), 0);
        Reference.reachabilityFence(path);

        long withErrno = Libc.longCall("map a page", "mmap", 0, PAGE, PROT_READ, MAP_SHARED, file, 2 * PAGE);
        long without = NativeCalls.call(Libc.function("mmap"), 0, PAGE, PROT_READ, MAP_SHARED, file, 2 * PAGE);
        for (long address : new long[] {withErrno, without}) {
            assertThat(Memory.unsafeWrap(address, PAGE).getByte(0)).isEqualTo((byte) 42);
            Libc.intCall("unmap the page", "munmap", address, PAGE);
        }
        Libc.intCall("close the pages", "close", file);
    }

    /** A C function that returns the {@code int} -1 may leave 4294967295 in the register. */
    @Test
    void anIntResultIsJudgedByItsLowerHalfAlone() {
        assertThatThrownBy(() -> Libc.intCall("close nothing", "close", -1))
                .isInstanceOf(GexException.class)
                .hasMessage("cannot close nothing: close: " + Libc.describe(EBADF));
        assertThat(Libc.intCall("swap bytes", "htonl", 0xf5ff_ffffL)).isEqualTo(-11);
        assertThat(Libc.longCall("drop the sign", "labs", -0xffff_ffffL)).isEqualTo(0xffff_ffffL);
    }

    @Test
    void textSurvivesTheTripToC() {
        Memory text = CStrings.of("gr\u00fc\u00df");
        assertThat(NativeCalls.call(Libc.function("strlen"), text.address(), 0, 0))
                .isEqualTo(6);
        assertThat(CStrings.read(text.address())).isEqualTo("gr\u00fc\u00df");
        Reference.reachabilityFence(text);
        assertThat(CStrings.read(0)).isEmpty();
    }

    @Test
    void aMissingLibraryOrFunctionIsNamed() {
        assertThatThrownBy(() -> NativeLibrary.load("libgex-absent.so"))
                .isInstanceOf(GexException.class)
                .hasMessageContaining("cannot load libgex-absent.so");
        assertThatThrownBy(() -> Libc.function("gex_absent")).hasMessage("the C library has no function gex_absent");
    }
}
