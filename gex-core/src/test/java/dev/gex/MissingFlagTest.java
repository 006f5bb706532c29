package dev.gex;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MissingFlagTest {
    /** Begins with whichever call its argument names, and prints what that throws. */
    public static final class Program {
        public static void main(String[] args) {
            try {
                switch (args[0]) {
                    case "init" -> Gex.init("TEST");
                    case "run" -> Gex.run(1, client -> {});
                    case "array" -> Memory.of(new long[1]);
                    case "buffer" -> Memory.of(ByteBuffer.allocate(8));
                    default -> Memory.allocate(8);
                }
            } catch (GexException e) {
                System.out.print(e.getMessage());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"init", "run", "array", "buffer", "allocate"})
    void aJvmWithoutAddOpensIsToldTheFlagInOneLine(String call) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java, "-cp", System.getProperty("java.class.path"), Program.class.getName(), call)
                .redirectErrorStream(true)
                .start();
        assertThat(process.inputReader().lines())
                .endsWith("Gex needs this JVM flag: --add-opens java.base/jdk.internal.misc=ALL-UNNAMED")
                .noneMatch(line -> line.contains("Exception"));
    }
}
