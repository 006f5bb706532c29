package dev.gex;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class NoFlagTest {
    public static final class Program {
        public static void main(String[] args) {
            Gex.run(2, client -> {
                Team world = client.world();
                Segment mine = world.attach(16);
                world.atomicDomain(DataType.I64, java.util.EnumSet.of(AtomicOp.FETCH_CAS))
                        .compareAndSwap(1, world.segmentOf(1).address(), 0L, 40L);
                world.rma()
                        .put(
                                1,
                                world.segmentOf(1).address() + 8,
                                Memory.of(ByteBuffer.allocateDirect(8).put(0, (byte) 2)),
                                0,
                                8);
                world.barrier();
                if (world.rank() == 1) {
                    System.out.println(mine.memory().getLong(0)
                            + mine.memory().asByteBuffer(8, 8).getLong());
                }
            });
            try {
                Memory.allocate(8).asAgronaBuffer(0, 8);
            } catch (GexException e) {
                System.out.println(e.getMessage());
            }
        }
    }

    @Test
    void aJvmWithNoFlagRunsAJobAndOnlyAnAgronaViewAsksForOne() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(
                        java, "-cp", System.getProperty("java.class.path"), Program.class.getName())
                .redirectErrorStream(true)
                .start();
        assertThat(process.inputReader().lines())
                .endsWith(
                        "42",
                        "an Agrona buffer needs this JVM flag: --add-opens java.base/jdk.internal.misc=ALL-UNNAMED");
    }
}
