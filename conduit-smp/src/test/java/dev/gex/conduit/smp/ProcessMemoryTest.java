package dev.gex.conduit.smp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.spi.Settings;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Region;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProcessMemoryTest {
    private static final int SIZE = 10_000;

    @TempDir
    Path directory;

    private static SharedMemory memoryIn(String directory) {
        Settings settings = new Settings(Map.of("smp.directory", directory), new Properties(), Map.of());
        return new ProcessMemory().configure(settings, false);
    }

    private static Memory contentsOf(Region region) {
        return Memory.unsafeWrap(region.address(), SIZE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void mappingsShareTheirBytesUntilOneIsReleasedAndThenItReadsZeros(boolean named) {
        SharedMemory memory = memoryIn(named ? directory.toString() : "");
        Region made = memory.create(SIZE, true);
        Region opened = memory.open(made.handle());
        made.seal();
        contentsOf(made).putLong(SIZE - 8, 7);
        assertThat(opened.address()).isNotEqualTo(made.address());
        assertThat(contentsOf(opened).getLong(SIZE - 8)).isEqualTo(7);

        made.release();
        assertThat(contentsOf(made).getLong(SIZE - 8)).isZero();
        contentsOf(made).putLong(SIZE - 8, 8);
        assertThat(contentsOf(opened).getLong(SIZE - 8)).isEqualTo(7);
        opened.release();
        Reference.reachabilityFence(made);
    }

    @Test
    void aNamedFileIsPrivateAndGoesWhenItIsSealed() throws IOException {
        SharedMemory memory = memoryIn(directory.toString());
        Region made = memory.create(SIZE, false);
        Path file = directory.toFile().listFiles()[0].toPath();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        made.seal();
        assertThat(directory).isEmptyDirectory();
        assertThatThrownBy(() -> memory.open(made.handle()))
                .isInstanceOf(GexException.class)
                .hasMessageContaining(file.toString());
    }

    @Test
    void aFileOfTheWrongSizeIsNotMapped() throws IOException {
        SharedMemory memory = memoryIn(directory.toString());
        Region made = memory.create(SIZE, false);
        Files.write(directory.toFile().listFiles()[0].toPath(), new byte[5]);
        assertThatThrownBy(() -> memory.open(made.handle())).hasMessageContainingAll("has 5 bytes", "made " + SIZE);
        made.release();
    }

    @Test
    void aDirectoryThatIsMissingIsNamed() {
        String missing = directory.resolve("missing").toString();
        assertThatThrownBy(() -> memoryIn(missing).create(SIZE, true))
                .isInstanceOf(GexException.class)
                .hasMessageContaining("cannot make a file in " + missing);
    }
}
