package dev.gex.conduit.smp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import java.io.BufferedReader;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class CrossMemoryTest {
    private final CrossMemory processes = new CrossMemory();
    private final long self = ProcessHandle.current().pid();

    @Test
    void aCopyGoesTheWayAskedAndABadAddressIsRefused() {
        Memory words = Memory.allocate(24);
        words.putLong(0, 42);
        assertThat(processes.copy(self, words.address() + 8, words.address(), 8, true))
                .isTrue();
        assertThat(processes.copy(self, words.address() + 8, words.address() + 16, 8, false))
                .isTrue();
        assertThat(words.getLong(16)).isEqualTo(42);
        assertThat(processes.copy(self, 8, words.address(), 8, false)).isFalse();
    }

    /** The shell becomes a program that never collects its child, so that stays a zombie once it has ended. */
    @Test
    void aProcessThatHasEndedIsNotRunningEvenBeforeItIsCollected() throws IOException, InterruptedException {
        Process parent = new ProcessBuilder("sh", "-c", "sleep 0.2 & echo $!; exec sleep 100").start();
        try (BufferedReader out = parent.inputReader()) {
            long child = Long.parseLong(out.readLine());
            while (processes.isRunning(child)) {
                Thread.sleep(5);
            }
            assertThat(processes.isRunning(parent.pid())).isTrue();
        } finally {
            parent.destroyForcibly().waitFor();
        }
        assertThat(processes.isRunning(parent.pid())).isFalse();
    }
}
