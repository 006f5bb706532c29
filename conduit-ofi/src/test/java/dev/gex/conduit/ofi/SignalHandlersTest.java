package dev.gex.conduit.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import java.io.BufferedReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("ci")
class SignalHandlersTest {
    private static final int SIGTERM_STATUS = 128 + 15;

    /** Takes real SIGSEGVs between opening its endpoints and first using them, and then waits to be terminated. */
    static final class Victim {
        private static int[] array = {1};

        public static void main(String[] args) throws InterruptedException {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            Gex.builder()
                    .conduit("ofi")
                    .set("use.shm", "no")
                    .set("ofi.provider", args[0])
                    .run(2, client -> {
                        if (client.world().rank() == 0) {
                            System.out.println("caught " + dereferenceNull());
                        }
                        client.world().barrier();
                    });
            System.out.println("job ended");
            Thread.sleep(100_000);
        }

        private static int dereferenceNull() {
            int caught = 0;
            int[] kept = array;
            // The first null comes late, when the check has been compiled into a load that faults.
            for (int i = 0; i < 3_000_000; i++) {
                array = i >= 2_000_000 && i % 1000 == 0 ? null : kept;
                try {
                    kept[0] += length();
                } catch (NullPointerException e) {
                    caught++;
                }
            }
            return caught;
        }

        private static int length() {
            return array.length;
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.RXM_AND_SHM)
    @Timeout(value = 100, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void theJvmSurvivesNullPointersInHotCodeAndRunsItsHooksOnSigterm(String provider) throws Exception {
        Installed.needLibfabric();
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xbatch"));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Victim.class.getName(), provider));
        Process victim = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (BufferedReader out = victim.inputReader()) {
            List<String> lines = new ArrayList<>();
            for (String line = out.readLine(); line != null; line = out.readLine()) {
                lines.add(line);
                if (line.equals("job ended")) {
                    // Process.destroy would close the pipe too.
                    victim.toHandle().destroy();
                }
            }
            assertThat(lines).containsSubsequence("caught 1000", "job ended", "hook ran");
            assertThat(victim.waitFor()).isEqualTo(SIGTERM_STATUS);
        } finally {
            victim.destroyForcibly();
        }
    }
}
