package dev.gex.conduit.smp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import java.lang.ref.Reference;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A seccomp filter makes the kernel refuse, as a container's may. It binds one rank's thread, and ends with that. */
@EnabledOnOs(architectures = "amd64")
class RefusingKernelTest {
    private static final int SIZE = 1 << 20;

    private static final int PROCESS_VM_READV = 310;
    private static final int PROCESS_VM_WRITEV = 311;
    private static final int PR_SET_SECCOMP = 22;
    private static final int PR_SET_NO_NEW_PRIVS = 38;
    private static final int SECCOMP_MODE_FILTER = 2;
    private static final long LOAD_CALL_NUMBER = 0x20;
    private static final long SKIP_ONE_UNLESS_EQUAL = 0x15 | (1 << 24);
    private static final long RETURN_EPERM = 0x06 | (0x0005_0001L << 32);
    private static final long RETURN_ALLOW = 0x06 | (0x7fff_0000L << 32);

    /** Without reads the probe fails, and without writes the first put does. */
    @ParameterizedTest
    @ValueSource(ints = {PROCESS_VM_READV, PROCESS_VM_WRITEV})
    void aPutFallsBackToTheInbox(int forbidden) {
        Gex.builder().conduit("smp").run(2, client -> {
            Team world = client.world();
            boolean bound = world.rank() == 0;
            if (bound) {
                forbid(forbidden);
            }
            Memory mine = Memory.allocate(SIZE);
            client.endpoint().bind(client.createSegment(mine));
            world.publish(client.endpoint());
            Memory data = Memory.allocate(SIZE);
            data.putLong(SIZE - 8, 42);
            int other = 1 - world.rank();
            world.rma().put(other, world.segmentOf(other).address(), data, 0, SIZE);
            world.barrier();
            assertThat(mine.getLong(SIZE - 8)).isEqualTo(42);
            assertThat(client.counters())
                    .containsEntry("rma.single.copy.transfers", bound ? 0L : 1L)
                    .containsEntry("rma.single.copy.refused", bound && forbidden == PROCESS_VM_READV ? 1L : 0L)
                    .containsEntry("rma.single.copy.bypassed", bound && forbidden == PROCESS_VM_WRITEV ? 1L : 0L);
        });
    }

    private static void forbid(long call) {
        long[] filter = {LOAD_CALL_NUMBER, SKIP_ONE_UNLESS_EQUAL | (call << 32), RETURN_EPERM, RETURN_ALLOW};
        Memory program = Memory.allocate(16 + 8L * filter.length);
        program.putLong(0, filter.length);
        program.putLong(8, program.address() + 16);
        Memory.of(filter).copyTo(0, program, 16, 8L * filter.length);
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0);
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program.address());
        Reference.reachabilityFence(program);
    }

    private static void prctl(int option, long first, long second) {
        assertThat((int) NativeCalls.call(Libc.function("prctl"), option, first, second, 0, 0, 0))
                .isZero();
    }
}
